import pytest
from kernels import run_add

from workbench.figures.flow import flow_plot
from workbench.figures.views import views_of, whole


def test_an_arrow_widens_in_step_with_its_bytes():
    views = views_of({"two cores": run_add(cores=2), "eight cores": run_add(cores=8)})
    plot = flow_plot(views, whole(views))
    # Each arrow has a highlight with its outline, which begins and ends at the two corners of its tail.
    widths = sorted(arrow["y"][-1] - arrow["y"][0] for arrow in plot["highlights"])
    # On each core, Add reads two tiles for each that it writes, both to GM and through the vector unit.
    shares = sorted([1, 1, 1 / 2, 1 / 2, 1 / 4, 1 / 4, 1 / 8, 1 / 8])
    thinnest, widest = widths[0], widths[-1]
    assert widest > 3 * thinnest
    slope = (widest - thinnest) / (shares[-1] - shares[0])
    assert widths == pytest.approx([thinnest + slope * (share - shares[0]) for share in shares], abs=0.25)
