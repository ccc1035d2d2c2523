"""Make what most first builds need, in the order in which they need it. A failure is left for a real build to report."""

from concurrent.futures import ThreadPoolExecutor

from . import base, steps, surveys


def _precompile(text: str) -> None:
    if its_base := base.of(text):
        steps.precompiled(its_base)


def main() -> None:
    kernel = steps.empty_text("wb_kernel.h")
    with ThreadPoolExecutor() as pool:
        pool.submit(_precompile, kernel)
        steps.runtime()
        surveys.survey_of(kernel)
    _precompile(steps.empty_text("wb_host.h"))


main()
