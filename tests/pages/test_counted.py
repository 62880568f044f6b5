"""What was counted stands on the first screen, beside the fields that keep less of it or pool it."""

from playwright.sync_api import expect

from harness.visit import NO_SHAPE, TREATMENTS, TWELVE_PLOTS


def test_samples_are_chosen_and_pooled_on_the_page(visit):
    counted = visit.upload(TWELVE_PLOTS, metadata=TREATMENTS, parts=NO_SHAPE).page.locator("#counted")
    expect(counted).to_contain_text("Commonest species: s1 (")
    expect(counted).to_contain_text("12 samples: plot 1, plot 2")
    visit.fill(where="block!=b0", pool_by="treatment").press("Analyse these")
    expect(counted).to_contain_text("2 samples: wild and mown")
    expect(counted).to_contain_text("Left out: 4 samples outside 'block!=b0'")
    assert visit.tab("Composition").figures() == ["composition"]
