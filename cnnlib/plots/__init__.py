"""Plots of data, training and networks. Each takes an optional `ax` or `figure`, and returns it."""

from cnnlib.inspection import FilterRecorder
from cnnlib.plots.classes import confusion, scatter
from cnnlib.plots.curves import lines, losses
from cnnlib.plots.draw import network
from cnnlib.plots.evidence import grad_cam, heat_maps, occlusion, saliency
from cnnlib.plots.images import gallery
from cnnlib.plots.responses import feature_maps, patch_table, receptive_field, top_patches
from cnnlib.plots.weights import filter_history, filters
from cnnlib.style import COLORS, use_style

__all__ = [
    "COLORS",
    "FilterRecorder",
    "confusion",
    "feature_maps",
    "filter_history",
    "filters",
    "gallery",
    "grad_cam",
    "heat_maps",
    "lines",
    "losses",
    "network",
    "occlusion",
    "patch_table",
    "receptive_field",
    "saliency",
    "scatter",
    "top_patches",
    "use_style",
]
