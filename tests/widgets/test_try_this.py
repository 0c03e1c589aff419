"""The numbers in the chapters' "Try this" lists are those that their explorers show."""

import numpy as np

import cnnlib as cl
from cnnlib import widgets
from cnnlib.widgets import shipped
from tests.widgets.driver import parse


def promises(page, *claims):
    prose = page.root.page.locator("article").text_content()
    for claim in claims:
        assert claim in prose


def test_the_decision_line_can_be_bettered(on_site):
    page = on_site(widgets.DecisionLine)
    promises(page, "At −4 all 50", "beat our 4 mistakes", "weight 2 at 2.4 and the bias at −8.55")
    page.enter("bias", -4)
    assert page.number("mistakes") == 50
    page.enter("weight 2", 2.4)
    page.enter("bias", -8.55)
    assert page.number("mistakes") < 4


def test_descent_flies_apart_between_two_rates(on_site):
    page = on_site(widgets.Descent)
    promises(page, "between 0.038 and 0.039")
    for rate in 0.038, 0.039:
        page.enter("learning rate", rate)
        assert (page.text("at this rate, it") == "diverges") == (rate == 0.039)


def test_one_update_and_an_overshoot(on_site):
    page = on_site(widgets.Backpropagation)
    promises(page, "from 16 to 8.27", "a learning rate of 0.01 overshoots", "up to 33.54")
    for least, loss in [(0, 8.27), (0.01, 33.54)]:
        page.press("Reset")
        page.key("step", "End")
        assert page.number("L") == 16
        rate = page.root.get_by_role("slider", name="learning rate")
        while parse(rate.get_attribute("aria-valuetext")) < least:
            rate.press("ArrowRight")
        page.press("Update the parameters")
        assert page.number("L") == loss


def test_two_hidden_neurons_need_luck(on_site):
    page = on_site(widgets.XorTraining)
    promises(page, "five of the ten seeds", "With four neurons, all ten do")
    page.key("round", "End")
    for neurons, lucky in [(2, 5), (4, 10)]:
        page.enter("neurons", neurons)
        losses = [page.enter("seed", seed) or page.number("loss") for seed in range(10)]
        assert sum(loss < 0.01 for loss in losses) == lucky


def test_doubling_wrong_scores_raises_the_loss(on_site):
    page = on_site(widgets.SoftmaxLoss)
    before = page.text("loss")
    page.press("Double all")
    promises(page, f"rises from {before} to {page.text('loss')}")


def test_chapter_16s_digits_survive_a_shift_and_its_mistakes_are_near_misses(site):
    [path] = site.glob("book/volume-3/16-*.html")
    for claim in "survive three pixels", "by five the 0 has become a 1", "for eight of them":
        assert claim in path.read_text(encoding="utf-8")
    net, test = shipped.trained_network(), cl.data.mnist()[1][:3000]
    top = test.take(np.array([np.argmax(test.labels == label) for label in range(10)]))

    def moved(by):
        return net.predict(np.pad(top, [(0, 0)] * 3 + [(by, 0)])[..., :28]).argmax(axis=1)

    assert moved(3).tolist() == list(range(10)) and moved(5)[0] == 1
    ranks = net.predict(test).argsort(axis=1)
    wrong = np.flatnonzero(ranks[:, -1] != test.labels)[:10]
    assert (ranks[wrong, -2] == test.labels[wrong]).sum() == 8
