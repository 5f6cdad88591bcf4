//! The explorer's page: its address, its witnesses and its layout.

use super::browser::{Browser, wait_until};
use super::{demo_run, flown_run};
use crate::support::Explorer;

#[test]
#[ignore = "needs Chromium"]
fn the_address_and_the_controls_follow_each_other_in_a_browser() {
    let folder = demo_run();
    let explorer = Explorer::start(folder.path());
    let home = explorer.home.clone();
    let mut page =
        Browser::open(&format!("{home}?psi=270deg&v_own=350kt&utm_source=mail&cells=60"));
    page.wait_until_drawn(&["map"]);
    assert_eq!(page.eval("[$('#psi').value, $('#v_own').value].join()"), "-90,590");

    // The pointer rests on a map while a key, and then Back, changes the view.
    page.mouse("mouseMoved", "#map .panel", (0.7, 0.5));
    page.wait_for("$('#reading').checkVisibility()");
    let before = page.text("#reading");
    page.eval("$('#reach').focus({preventScroll: true})");
    page.press("PageUp", 33);
    wait_until("the costs follow the key", || page.text("#reading") != before);
    page.wait_for("location.search.includes('reach=')");
    page.eval("history.back()");
    wait_until("the costs follow Back", || page.text("#reading") == before);
    assert_eq!(page.eval("$('#reach').value"), "30");

    // However long a drag takes, it is one step.
    page.mouse("mousePressed", "#psi", (0.25, 0.5));
    for (across, heading) in [(0.6, 20), (0.9, 120)] {
        page.mouse("mouseMoved", "#psi", (across, 0.5));
        page.wait_for(&format!("location.search.match(/psi=(-?\\d+)/)[1] % 270 > {heading}"));
    }
    page.mouse("mouseReleased", "#psi", (0.9, 0.5));
    page.eval("history.back()");
    page.wait_for("location.search.includes('psi=270deg') && $('#psi').value == -90");

    page.visit(&format!("{home}?cells=60&witness=small-2_9-turns"));
    page.wait_until_drawn(&["map", "witness"]);
    assert_eq!(page.eval("$('[name=region]').value"), "2_9");
    page.visit(&format!("{home}?cells=60&witness=small-2_9-turns&region=1_1"));
    page.wait_until_drawn(&["map"]);
    assert_eq!(page.eval("$('#witness').checkVisibility() || !!$('#map .witness')"), false);
    assert_eq!(page.errors, [""; 0]);
}

#[test]
#[ignore = "needs Chromium"]
fn the_close_up_follows_the_model_zooms_and_is_saved_in_a_browser() {
    let folder = flown_run();
    let explorer = Explorer::start(folder.path());
    let mut page = Browser::open(&format!("{}?cells=60", explorer.home));
    page.resize(1366, 768);
    page.wait_for("$('#map .panel')?.getBoundingClientRect().width > 850");

    page.resize(700, 500);
    page.click("#witnesses a");
    page.wait_until_drawn(&["map", "witness"]);
    page.wait_for("Math.abs($('#witness').getBoundingClientRect().top) < 100");
    let says = |words: &str| {
        format!("$('#witness').textContent.replace(/\\s+/g, ' ').includes('{words}')")
    };
    assert_eq!(page.eval(&says("turns requires WL, WR, SL or SR here; small gives COC.")), true);

    page.resize(1366, 768);
    for name in ["a", "b"] {
        let select = format!("$('[name={name}]')");
        page.eval(&format!("{select}.value = 'repaired'; {select}.dispatchEvent(new Event('input', {{bubbles: true}}))"));
    }
    page.wait_for(&format!("{} && !$('#witness .violating')", says("here; repaired gives")));

    // The distances at two sides of the first slice, as the costs under the pointer give them.
    let span = |page: &mut Browser| {
        page.wait_until_drawn(&["map", "witness"]);
        let [near, far] = [0.3, 0.7].map(|across| {
            page.eval("delete $('#reading').dataset.view");
            page.mouse("mouseMoved", "#witness .panel", (across, 0.5));
            let read_at = "(new URLSearchParams($('#reading').dataset.view).get('across') ?? 9)";
            page.wait_for(&format!("Math.abs({read_at} - {across}) < 0.01"));
            page.eval("parseFloat($('#reading caption').textContent.slice(4))").as_f64().unwrap()
        });
        far - near
    };
    let whole = span(&mut page);
    page.eval("$('#zoom').focus()");
    page.press("ArrowRight", 39);
    let zoomed = span(&mut page);
    assert!((whole / zoomed - 2.0).abs() < 0.1, "{whole} and {zoomed}");

    page.click("#save-witness-pdf");
    page.wait_for_file("witness-small-1_1-turns-repaired-zoom2.pdf", b"%PDF");

    page.resize(400, 700);
    page.wait_for("$('#map svg').viewBox.baseVal.width < 400");
    assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    assert_eq!(page.errors, [""; 0]);
}
