"""The pictures of filters, responses and evidence."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import cnnlib as cl
from cnnlib import inspection, plots
from cnnlib.style import SIGNED


def build(channels):
    block = cl.Sequential([cl.Conv2D(12, (2, 3), padding=1), cl.ReLU()])
    layers = [cl.Conv2D(3, (3, 5), 2, 1), cl.BatchNorm(), block, cl.Flatten(), cl.Dense(4)]
    images = np.random.default_rng(0).normal(size=(8, channels, 11, 16))
    return cl.Network(layers, images.shape[1:]), images


def recorded(network, images):
    recorder, twin = plots.FilterRecorder(), network.copy()
    trainer = cl.Trainer(twin, cl.SoftmaxCrossEntropy(), cl.SGD(0.1))
    trainer.fit(cl.data.Dataset(images, [1] * 8), 1, 4, callbacks=[recorder], progress=False)
    return recorder


def tiles(ax, shape):
    """Read back, row by row, the middle of each cell of each framed tile."""
    sheet, found = ax.images[0].get_array(), []
    for frame in ax.collections[0].get_paths():
        left, top, width, height = frame.get_extents().bounds
        rows = top + (np.arange(shape[0]) + 0.5) * height / shape[0]
        columns = left + (np.arange(shape[1]) + 0.5) * width / shape[1]
        found.append(sheet[np.ix_(rows.astype(int), columns.astype(int))])
    return np.array(found)


PLOTS = {
    "filters": lambda n, x, **ax: plots.filters(n, **ax),
    "deep filters": lambda n, x, **ax: plots.filters(n, "2.0", **ax),
    "history": lambda n, x, **ax: plots.filter_history(recorded(n, x), **ax),
    "maps": lambda n, x, **ax: plots.feature_maps(n, x[0], 2, **ax),
    "patches": lambda n, x, **ax: plots.top_patches(n, x, "2.1", **ax),
    "field": lambda n, x, **ax: plots.receptive_field(n, x[0], 2, **ax),
    "saliency": lambda n, x, **ax: plots.saliency(n, x[0], **ax),
    "occlusion": lambda n, x, **ax: plots.occlusion(n, x[0], **ax),
    "grad_cam": lambda n, x, **ax: plots.grad_cam(n, x[0], **ax),
}


@pytest.mark.parametrize("channels", [1, 2, 3])
@pytest.mark.parametrize("name", PLOTS)
def test_each_plot_draws_on_the_axes_given_and_leaves_the_network(name, channels):
    (network, images), (figure, ax) = build(channels), plt.subplots(figsize=(3, 2))
    before = network.state_dict()
    assert PLOTS[name](network, images, ax=ax) is ax
    assert ax.images and plt.get_fignums() == [figure.number]
    figure.canvas.draw()
    np.testing.assert_equal(network.state_dict(), before)


def test_grey_filters_are_drawn_upright_on_a_scale_centred_on_zero():
    network, _ = build(1)
    weights, ax = network.state_dict()["0.weight"], plots.filters(network, which=[2, 0])
    limit = np.abs(weights[[2, 0]]).max()
    assert np.array_equal(tiles(ax, (3, 5)), weights[[2, 0], 0])
    assert ax.images[0].get_clim() == (-limit, limit) and ax.images[0].cmap is SIGNED
    assert [text.get_text() for text in ax.texts] == ["2", "0"]
    assert ax.get_xlabel() == "filter (2 of 3)"


def test_colour_filters_have_zero_at_mid_grey():
    network, _ = build(3)
    weights = network.state_dict()["0.weight"].transpose(0, 2, 3, 1)
    colors = tiles(plots.filters(network), (3, 5))[..., :3]
    assert np.allclose(2 * colors - 1, weights / np.abs(weights).max(), atol=1e-6)


def test_three_channels_deeper_in_are_no_colours():
    network, _ = build(3)
    weights = network.state_dict()["2.0.weight"]
    drawn = tiles(plots.filters(network, "2.0"), (2, 3))
    assert np.array_equal(drawn, weights.swapaxes(0, 1).reshape(-1, 2, 3))


def test_a_history_of_changes_subtracts_the_start():
    recorder = recorded(*build(2))
    start, *later = (weights[:, 1] for weights in recorder.snapshots.values())
    ax = plots.filter_history(recorder.snapshots, channel=1, change=True)
    assert np.allclose(tiles(ax, (3, 5)), np.concatenate(np.array(later) - start))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["1", "2"]


@pytest.mark.parametrize(("layer", "signed"), [("2.0", True), ("2.1", False)])
def test_feature_maps_are_on_a_signed_scale_only_if_they_need_it(layer, signed):
    network, images = build(1)
    maps = inspection.feature_maps(network, images[0], layer)
    ax = plots.feature_maps(network, images[0], layer)
    assert np.array_equal(tiles(ax, maps.shape[1:]), maps)
    assert ax.images[0].get_clim()[0] == -signed * np.abs(maps).max()


def test_the_frame_and_grad_cams_cells_follow_the_receptive_field():
    network, image = cl.models.lenet(), np.eye(28)
    [frame] = plots.receptive_field(network, image, 3, (3, 5)).patches
    assert frame.get_bbox().bounds == (9.5, 5.5, 14, 14)
    assert list(plots.grad_cam(network, image).images[0].get_extent()) == [5.5, 21.5, 21.5, 5.5]


def test_saliency_in_colour_shows_the_steepest_channel_with_its_sign():
    network, images = build(3)
    slopes = inspection.saliency(network, images[0], 2)
    high, low = slopes.max(axis=0), slopes.min(axis=0)
    drawn = plots.saliency(network, images[0], 2).images[0].get_array()
    assert np.array_equal(drawn, np.where(high > -low, high, low))


def test_heat_maps_share_one_scale():
    figure = plt.figure()
    heats = [np.ones((2, 3)), np.full((2, 3), -4)]
    assert plots.heat_maps(np.zeros((2, 4, 6)), heats, figure=figure) is figure
    assert [ax.images[0].get_clim() for ax in figure.axes] == [(-4, 4)] * 2


def test_bad_input_is_explained():
    network, images = build(1)
    with pytest.raises(ValueError, match="callbacks="):
        plots.filter_history(plots.FilterRecorder())
    with pytest.raises(ValueError, match="map for each"):
        plots.heat_maps(images, images[:2, 0])
    with pytest.raises(ValueError, match="Patches are shaped"):
        plots.patch_table(images)
    network.parameters["0.weight"].value[0] = np.nan
    with pytest.raises(ValueError, match="diverged"):
        plots.filters(network)
