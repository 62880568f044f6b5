from unseen.report.compose import main_page, sample_page
from unseen.report.sections import samples


def every_page(result):
    keyed = samples.pages(result) if len(result.samples) > 1 else {}
    return [main_page(result), *(sample_page(result, key, sample) for key, sample in keyed.items())]
