//! The explorer: its address, its witnesses, its flights and its layout.

use super::browser::{Browser, wait_until};
use super::{Check, Site, checks};
use crate::pipeline::lab::assert_has;

pub const CHECKS: &[Check] = checks![
    it_follows_the_mouse,
    the_address_and_the_controls_follow_each_other,
    a_link_of_another_run_keeps_what_fits,
    a_violation_stays_beside_its_repair_zooms_and_is_saved,
    an_encounter_is_stepped_through_and_its_intruder_dragged,
    the_clock_keeps_to_the_flight_and_a_click_moves_nothing,
    axes_and_legends_start_in_view,
    the_map_of_the_second_is_in_view_with_the_flight,
    a_saved_picture_states_what_it_was_drawn_with,
];

const FLIGHT: &[&str] = &["encounter", "moment"];

fn choose(page: &mut Browser, control: &str, value: &str) {
    page.eval(&format!(
        "(it => (it.value = '{value}', it.dispatchEvent(new Event('input', {{bubbles: true}}))))\
         ($('[name={control}]'))"
    ));
}

#[track_caller]
fn assert_in_view(page: &mut Browser, selector: &str) {
    let outside = format!(
        "$$({selector:?}).map(it => it.getBoundingClientRect())\
         .map(it => it.top < 0 || it.bottom > innerHeight || it.right > innerWidth)"
    );
    let (size, outside) = (page.eval("[innerWidth, innerHeight]"), page.eval(&outside));
    let outside = outside.as_array().unwrap();
    assert!(!outside.is_empty() && !outside.contains(&true.into()), "{selector} in {size}");
}

fn it_follows_the_mouse(site: &Site, page: &mut Browser) {
    let home = &site.explorer.home;
    page.visit(home);
    page.wait_for("$$('#map .panel').length == 3");
    let cells = "$('#map image').getAttribute('xlink:href')";
    let head_on = page.eval(cells);

    page.mouse("mousePressed", "#psi", (0.98, 0.5));
    page.mouse("mouseMoved", "#psi", (0.75, 0.5));
    page.mouse("mouseReleased", "#psi", (0.75, 0.5));
    let heading: i32 = page.eval("$('#psi').value").as_str().unwrap().parse().unwrap();
    assert!((80..110).contains(&heading), "{heading}");
    page.wait_for(&format!("$('#map').textContent.includes('{heading}°')"));
    let crossing = page.eval(cells);
    assert_ne!(crossing, head_on);

    page.wait_for(&format!("location.search.includes('psi={heading}deg')"));
    let bookmark = page.eval("location.href");
    page.visit(bookmark.as_str().unwrap());
    page.wait_for("$('#map image')");
    assert_eq!(page.eval(cells), crossing);
    assert_eq!(page.text("output[for=psi]"), format!("{heading}°"));

    page.mouse("mouseMoved", "#map .panel", (0.5, 0.25));
    page.wait_for("$$('#reading tbody td').length == 12 && $('#reading').checkVisibility()");
    let place = page.text("#reading caption");
    let theta: f64 = place.split("θ = ").nth(1).unwrap().trim_end_matches('°').parse().unwrap();
    assert!((theta - 90.0).abs() < 2.0, "{place}");

    page.click("#witnesses li:last-child a");
    page.wait_for("$('#witness svg')?.checkVisibility() && $('#map .witness')");
    assert_eq!(page.eval("$('[name=region]').value"), "5_1");
    assert_eq!(page.eval("$('#witness title').textContent.includes('violates turns')"), true);

    page.click("#save-png");
    let name = page.eval("$('#save-png').download");
    assert!(name.as_str().unwrap().starts_with("map-5_1-network-small-advisory-psi"), "{name}");
    page.wait_for_file(name.as_str().unwrap(), b"\x89PNG");

    page.requests.retain(|url| !url.starts_with(home) && !url.starts_with("data:"));
    assert_eq!(page.requests, [""; 0]);
}

fn the_address_and_the_controls_follow_each_other(site: &Site, page: &mut Browser) {
    let home = &site.explorer.home;
    page.visit(&format!("{home}?psi=270deg&v_own=350kt&utm_source=mail&cells=60"));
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

    page.visit(&format!("{home}?cells=60&witness=small-5_1-turns"));
    page.wait_until_drawn(&["map", "witness"]);
    assert_eq!(page.eval("$('[name=region]').value"), "5_1");
    page.visit(&format!("{home}?cells=60&witness=small-5_1-turns&region=1_1"));
    page.wait_until_drawn(&["map"]);
    assert_eq!(page.eval("$('#witness').checkVisibility() || !!$('#map .witness')"), false);
}

fn a_link_of_another_run_keeps_what_fits(site: &Site, page: &mut Browser) {
    let home = &site.explorer.home;
    let unfit = "b=gone&witness=gone-2_1-turns&v_own=5&show=colour&zoom=0";
    page.visit(&format!("{home}?cells=60&region=2_1&a=repaired&{unfit}&psi=1"));
    page.wait_until_drawn(&["map"]);
    assert_eq!(page.eval("location.search"), "?cells=60&region=2_1&a=repaired&psi=1");
    assert_eq!(page.eval("[$('[name=region]').value, $('#psi').value].join()"), "2_1,57");
    assert_has(&page.text("#error"), &Vec::from_iter(unfit.split('&').chain(["no model “gone”"])));
    choose(page, "b", "network");
    page.wait_for("!$('#error').checkVisibility()");

    page.visit(&format!("{home}?cells=60&region=2_9&psi=1"));
    page.wait_until_drawn(&["map"]);
    assert_has(&page.text("#error"), &["this run has no region 2_9"]);
    page.click("#error a");
    page.wait_for(
        "location.search == '' && $('#psi').value == 180 && !$('#error').checkVisibility()",
    );
}

fn a_violation_stays_beside_its_repair_zooms_and_is_saved(site: &Site, page: &mut Browser) {
    let home = &site.explorer.home;
    page.visit(&format!("{home}?cells=60"));

    page.resize(700, 500);
    page.click("#witnesses a");
    page.wait_until_drawn(&["map", "witness"]);
    page.wait_for("Math.abs($('#witness').getBoundingClientRect().top) < 100");
    let says = |words: &str| {
        format!("$('#witness').textContent.replace(/\\s+/g, ' ').includes('{words}')")
    };
    assert_eq!(page.eval(&says("turns requires WL, WR, SL or SR here; small gives COC.")), true);

    page.resize(1366, 768);
    choose(page, "b", "repaired");
    page.wait_until_drawn(&["map", "witness"]);
    assert_eq!(page.eval("$('[name=a]').value"), "small");
    choose(page, "a", "repaired");
    page.wait_until_drawn(&["map", "witness"]);
    assert_eq!(
        page.eval(&format!("{} && {}", says("small gives COC"), says("repaired gives"))),
        true
    );
    assert_eq!(page.eval(&says("repaired gives COC")), false);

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
    let whole = span(page);
    page.eval("$('#zoom').focus()");
    page.press("ArrowRight", 39);
    let zoomed = span(page);
    assert!((whole / zoomed - 2.0).abs() < 0.1, "{whole} and {zoomed}");

    page.click("#save-witness-pdf");
    page.wait_for_file("witness-small-1_1-turns-repaired-zoom2.pdf", b"%PDF");

    page.resize(400, 700);
    page.wait_for("$('#map svg').viewBox.baseVal.width < 400");
    assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true);
}

fn an_encounter_is_stepped_through_and_its_intruder_dragged(site: &Site, page: &mut Browser) {
    let home = &site.explorer.home;
    page.visit(&format!("{home}?cells=60"));
    page.wait_for("$('#map svg')");
    page.click("#encounters a");
    page.wait_until_drawn(&["encounter", "moment"]);
    let closest = site.results()["simulations"][0]["worst"][0]["closest"].as_f64().unwrap();
    let shown = page.eval("$('#encounter').textContent.replaceAll(',', '')");
    assert!(shown.as_str().unwrap().contains(&format!(" {}\u{a0}ft", closest as u64)), "{shown}");

    page.click("#closest");
    page.click("#earlier");
    page.wait_until_drawn(&["encounter", "moment"]);
    let second = page.eval("$('#second').valueAsNumber");
    assert!(second.as_u64().unwrap() > 10);
    assert_eq!(page.eval("$('#moment title').textContent.match(/\\d+/)[0] - 0"), second);
    assert_eq!(page.eval("$$('#moment .panel').length"), 2);
    page.mouse("mouseMoved", "#moment .panel", (0.7, 0.5));
    page.wait_for("$('#reading').checkVisibility() && $$('#reading tbody tr').length == 1");

    // Own aircraft heads along x, so an intruder above it is on its left.
    page.visit(&format!("{home}?view=encounter"));
    page.wait_for("$('#handle').checkVisibility()");
    page.mouse("mousePressed", "#handle", (0.5, 0.5));
    page.mouse("mouseMoved", "#encounter .tracks", (0.8, 0.1));
    page.wait_for("$('#theta').value > 5");
    page.wait_until_drawn(&["encounter"]);
    let apart = "(([a, b]) => Math.hypot(a.x + a.width / 2 - b.x - b.width / 2, \
        a.y + a.height / 2 - b.y - b.height / 2))\
        (['#handle', '#encounter .intruder'].map(it => $(it).getBoundingClientRect()))";
    assert!(page.eval(apart).as_f64().unwrap() < 4.0, "the intruder is under the pointer");
    page.mouse("mouseReleased", "#handle", (0.5, 0.5));
    page.eval("history.back()");
    page.wait_for("$('#theta').value == 0 && location.search == '?view=encounter'");
}

fn the_clock_keeps_to_the_flight_and_a_click_moves_nothing(site: &Site, page: &mut Browser) {
    let clock = "[$('#second').max, $('output[for=second]').value, \
        new URLSearchParams(location.search).get('second'), \
        ...$$('#encounter title, #moment title').map(it => it.textContent)]\
        .map(text => text.match(/\\d+/)[0])";
    page.visit(&format!("{}?view=encounter&rho=60kft&second=200", site.explorer.home));
    page.wait_until_drawn(FLIGHT);
    choose(page, "rho", "2");
    page.wait_until_drawn(FLIGHT);
    let shown = page.strings(clock);
    assert!(shown[0].parse::<u32>().unwrap() < 200 && shown == [&*shown[0]; 5], "{shown:?}");

    // Head on, these come closest at 0.3 s and at 0.7 s.
    for (rho, second) in [(120, "0"), (280, "1")] {
        page.visit(&format!("{}?view=encounter&rho={rho}&b=network&second=5", site.explorer.home));
        page.wait_until_drawn(FLIGHT);
        page.click("#closest");
        page.wait_until_drawn(FLIGHT);
        let labelled = "$('#encounter').textContent.match(/ft\\sat\\s(\\d+)/)[1]";
        assert_eq!(page.strings(&format!("[{labelled}, $('#second').value]")), [second; 2]);
    }

    let before = page.eval("location.search");
    for part in ["#encounter .tracks", "#handle"] {
        page.mouse("mousePressed", part, (0.2, 0.3));
        page.mouse("mouseMoved", part, (0.201, 0.3));
        page.mouse("mouseReleased", part, (0.201, 0.3));
        page.wait_until_drawn(FLIGHT);
        assert_eq!(page.eval("location.search"), before);
    }
}

fn axes_and_legends_start_in_view(site: &Site, page: &mut Browser) {
    page.resize(1280, 800);
    for (query, picture) in [
        ("view=maps", "map"),
        ("show=margin", "map"),
        ("witness=small-1_1-turns&b=repaired&a=small", "witness"),
        ("view=encounter&theta=40deg&psi=-90deg", "encounter"),
    ] {
        page.visit(&format!("{}?cells=60&{query}", site.explorer.home));
        page.wait_until_drawn(&[picture]);
        assert_in_view(page, &format!("#{picture} svg"));
        // Its type stays legible.
        let scale =
            format!("(it => it.clientWidth / it.viewBox.baseVal.width)($('#{picture} svg'))");
        assert!(page.eval(&scale).as_f64().unwrap() > 0.83, "{query}");
        if picture == "map" {
            assert_eq!(page.eval("$('#map .panel').getBoundingClientRect().width > 380"), true);
        }
    }
}

fn the_map_of_the_second_is_in_view_with_the_flight(site: &Site, page: &mut Browser) {
    for (width, height) in [(1200, 800), (1000, 700), (850, 800), (400, 800)] {
        page.resize(width, height);
        page.visit(&format!("{}?view=encounter", site.explorer.home));
        page.wait_until_drawn(FLIGHT);
        page.eval("$('#stage').scrollIntoView()");
        assert_in_view(page, "#second, #encounter .tracks, #moment .panel");
    }
}

fn a_saved_picture_states_what_it_was_drawn_with(site: &Site, page: &mut Browser) {
    let run = ["with seed 1", "simulate.count=60"];
    let flight = ["= 9000 ft", "= 10°", "speed 300 ft/s", "left at 1.00°/s", "for 25 s"];
    let flown = "view=encounter&rho=9kft&theta=10deg&v_own=300&turn=1deg&seconds=25&second=7";
    let witness = "witness=small-1_1-turns&zoom=3&cells=60";
    for (query, picture, wanted) in [
        (flown, "encounter", &flight[..]),
        (flown, "moment", &flight),
        (witness, "witness", &["small violates turns in region 1_1", "The zoom is 3×"]),
        (witness, "map", &["region 1_1", "own speed", "The ring is where small violates turns"]),
    ] {
        page.visit(&format!("{}?{query}", site.explorer.home));
        page.wait_until_drawn(&[picture]);
        let link = page.eval(&format!("$('figure:has(#{picture}) [data-format=svg]').search"));
        let svg =
            site.explorer.get(&format!("/{picture}.svg{}&cells=60", link.as_str().unwrap())).1;
        let lines = svg.split("</text>").flat_map(|text| text.rsplit('>').next());
        let words = Vec::from_iter(lines).join(" ").replace('\u{a0}', " ");
        assert_has(&words, &[wanted, &run].concat());
    }
}
