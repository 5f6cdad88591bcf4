//! The report and the sweep's page.

use super::super::cards::assert_gives;
use super::super::{MARKUP, read};
use super::browser::Browser;
use super::{Check, EXTRA_PROPERTIES, Site, address, checks};
use crate::pipeline::lab::assert_has;
use crate::support::{Explorer, networks, run};

pub const CHECKS: &[Check] = checks![
    a_cell_leads_to_its_evidence,
    the_keyboard_keeps_its_place_around_a_card,
    tables_print_whole,
    the_names_of_rows_stay_in_view,
    a_networks_card_has_its_map_and_a_command_that_works_in_a_copy,
    a_shared_worst_encounter_names_both_and_every_file_is_linked,
    terms_and_missing_sections_are_explained,
    points_have_their_own_titles_and_nmacs_are_rates,
];

fn a_cell_leads_to_its_evidence(site: &Site, page: &mut Browser) {
    let report = address(&site.point.join("report.html"));
    page.visit(&report);
    assert_eq!(
        page.eval("$$('img').length > 3 && $$('img').every(it => it.naturalWidth > 0)"),
        true
    );
    assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    let looks = "new Set($$('.key .mark').map(mark => mark.textContent)).size";
    assert_eq!(page.eval(looks), 4, "each kind of verdict has its own sign");
    assert_eq!(page.eval("$$('.command').some(command => command.checkVisibility())"), false);

    page.click(".grid .vacuous");
    page.wait_for("$('.card:target')");
    assert!(page.text(".card:target").contains("Vacuous: "));
    page.click(".card:target .close");
    page.wait_for("!$('.card:target')");

    page.click(".grid .violated");
    page.wait_for("$('.card:target img')?.checkVisibility()");
    let card = page.text(".card:target");
    let results = site.results();
    let verdicts = results["verdicts"].as_array().unwrap();
    let witness = &verdicts.iter().find(|v| v["verdict"] == "violated").unwrap()["witness"];
    assert!(card.contains(&witness["input"][0].as_f64().unwrap().to_string()), "{card}");
    assert!(card.contains(MARKUP), "{card}");
    assert!(card.contains("turns requires WL, WR, SL or SR here; small gives COC."), "{card}");

    page.resize(400, 700);
    let fits = |part: &str| {
        format!("$$('html, {part}').every(part => part.scrollWidth <= part.clientWidth)")
    };
    assert_eq!(page.eval(&fits(".card:target .sheet, .card:target .command")), true);
    page.press("Escape", 27);
    page.wait_for("!$('.card:target')");

    let models = results["models"].as_array().unwrap().iter();
    let worst = models.min_by_key(|model| model["accuracy"].as_f64().unwrap().to_bits()).unwrap();
    let named = format!("lowest in region {}", worst["region"].as_str().unwrap());
    assert!(page.text("#accuracy summary").contains(&named));
    page.click(".accuracy .given a");
    page.wait_for("$('.card:target .confusion')");
    // As many digits as a full run has.
    page.eval("$$('.confusion tbody td').forEach(cell => cell.textContent = '888888')");
    assert_eq!(page.eval(&fits(".card:target .sheet")), true);
    assert!(page.eval("$('.card:target .confusion td').offsetHeight").as_u64().unwrap() < 30);

    page.requests.retain(|url| !url.starts_with("data:"));
    assert_eq!(page.requests, [report]);
}

fn the_keyboard_keeps_its_place_around_a_card(site: &Site, page: &mut Browser) {
    let place = "$$('.grid a').indexOf(document.activeElement)";
    let closings: [fn(&mut Browser); 4] = [
        |page| page.press("Escape", 27),
        |page| page.click(".card:target .close"),
        |page| page.click(".card:target .backdrop"),
        |page| drop(page.eval("history.back()")),
    ];
    page.visit(&address(&site.point.join("report.html")));
    for (number, close) in closings.into_iter().enumerate() {
        page.eval(&format!("$$('.grid a')[{number}].focus()"));
        let scrolled = page.eval("scrollY");
        page.press("Enter", 13);
        page.wait_for("document.activeElement.matches('.card:target .close')");
        (0..3).for_each(|_| page.press("Tab", 9));
        assert_eq!(page.eval("document.activeElement.matches('.card:target a')"), true);
        close(page);
        page.wait_for(&format!("{place} == {number}"));
        page.press("Tab", 9);
        assert_eq!([page.eval(place), page.eval("scrollY")], [(number + 1).into(), scrolled]);
    }
}

fn tables_print_whole(site: &Site, page: &mut Browser) {
    for file in site.pages() {
        // A card that is open must not cover every sheet.
        page.visit(&format!("{}#verdict-0", address(&file)));
        let cells = page.strings(
            "$$('.wide:not(.paper) :is(th, td)').flatMap(it => it.textContent.split(/\\s+/))",
        );
        let printed = page.printed();
        let count = |word: &str| printed.split_whitespace().filter(|it| *it == word).count();
        let mut wanted = std::collections::BTreeMap::new();
        cells
            .iter()
            .filter(|word| word.len() > 1)
            .for_each(|it| *wanted.entry(it).or_insert(0) += 1);
        // A mark's sign is in another font, and a long name may be broken.
        wanted.retain(|word, _| word.is_ascii() && word.len() < 20);
        assert!(wanted.len() > EXTRA_PROPERTIES);
        wanted.retain(|word, times| count(word) < *times);
        assert!(wanted.is_empty(), "{wanted:?} in:\n{printed}");
        // The last columns of Table 3, with the names of their row.
        let is_last = |line: &str| line.contains(" violated ") && line.ends_with(" 5");
        assert!(printed.lines().any(is_last), "{printed}");

        page.lay_out_for("print");
        page.resize(703, 1000);
        let cut_off = "$$('table, img, pre').filter(it => it.checkVisibility() && \
            it.getBoundingClientRect().right > innerWidth).map(it => it.outerHTML.slice(0, 99))";
        assert_eq!(page.strings(cut_off), [""; 0]);
        assert_eq!(page.eval("$$('.screen, .backdrop').some(it => it.checkVisibility())"), false);
        page.lay_out_for("");
    }
}

fn the_names_of_rows_stay_in_view(site: &Site, page: &mut Browser) {
    // What is legible of the names of a row of Table 3, once that is scrolled to its end.
    let names = "(table => {
        table.scrollLeft = 1e5;
        const row = [...table.querySelectorAll('tbody tr')][0];
        row.scrollIntoView({block: 'center'});
        const isSeen = (cell, {x, y} = cell.getBoundingClientRect()) =>
            cell.checkVisibility() && document.elementFromPoint(x + 9, y + 9) == cell;
        return [table.scrollLeft > 0, isSeen(row.lastChild), ...[...row.querySelectorAll('.words')]
            .filter(cell => isSeen(cell))
            .map(cell => cell.innerText + getComputedStyle(cell, '::after').content)].join();
    })($$('.screen').find(it => it.textContent.includes('vacuous')))";
    for file in site.pages() {
        page.visit(&address(&file));
        for width in [1366, 400] {
            page.resize(width, 800);
            assert_has(page.eval(names).as_str().unwrap(), &["true,true,", "small", "holds"]);
            assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true);
        }
    }
}

fn a_networks_card_has_its_map_and_a_command_that_works_in_a_copy(_: &Site, page: &mut Browser) {
    let (folder, networks) = (tempfile::tempdir().unwrap(), networks().display().to_string());
    let small = "--regions 2_1 --samples 2000 --set model.paper.trees=3 --set model.paper.depth=3 \
        --set verify.node_budget=20 --set verify.measure_memory=false --networks";
    run(&folder, ["report"].into_iter().chain(small.split(' ')).chain([&*networks])).exits(0);
    let explorer = Explorer::start_with(folder.path(), "--last");
    assert_has(&explorer.get("/").1, &["φ2 in 2_1, network"]);
    let picture = explorer.get("/witness.svg?witness=network-2_1-phi2").1;
    assert_has(&picture, &["Model network violates φ2", "violating"]);

    let elsewhere = tempfile::tempdir().unwrap();
    let copy = elsewhere.path().join("copy");
    std::fs::rename(folder.path().join("data"), &copy).unwrap();
    page.visit(&address(&copy.join("report.html")));
    assert_has(
        &read(&copy, "report.html"),
        &["The network of this region has a witness against it."],
    );
    page.click(".grid a[title='φ2 in 2_1, network: violated']");
    page.wait_for("$('.card:target img')?.naturalWidth > 0");
    assert_has(&page.text(".card:target"), &["network ranks COC worst.", "acasxu verify"]);

    let cards = "$$('.card[id^=verdict]')";
    let titles = page.strings(&format!("{cards}.map(it => it.querySelector('h4').textContent)"));
    let commands = page.strings(&format!("{cards}.map(it => it.querySelector('pre').textContent)"));
    for (title, command) in titles.iter().zip(&commands) {
        assert_gives(&copy, command, title.rsplit(' ').next().unwrap());
    }
    assert_has(&titles.join("\n"), &["network: holds", "network: violated", "network: unknown"]);
}

fn a_shared_worst_encounter_names_both_and_every_file_is_linked(site: &Site, page: &mut Browser) {
    page.visit(&address(&site.point.join("report.html")));
    let decoded =
        "$$('.flights img').map(it => atob(it.src.split(',')[1]).match(/<title>(.*)</)[1])";
    let (titles, results) = (page.strings(decoded), site.results());
    for flown in results["simulations"].as_array().unwrap() {
        let [set, model, id] = [&flown["encounters"], &flown["model"], &flown["worst"][0]["id"]]
            .map(|text| text.as_str().unwrap().replace("network", "demo policy"));
        let start = format!("Encounter {id} of {set}: the worst for");
        assert!(
            titles.iter().any(|it| it.starts_with(&start) && it.contains(&model)),
            "{titles:?}"
        );
    }
    assert_has(&titles.join("\n"), &["small and repaired"]);

    let links = page.strings("$$('#maps a').filter(it => it.checkVisibility()).map(it => it.href)");
    let files = ["overview.png", "overview.svg", "for_print.pdf"];
    assert_eq!(links, files.map(|file| address(&site.point.join("maps").join(file))));
    for link in page.strings("$$('figure a').map(it => decodeURIComponent(it.pathname))") {
        assert!(std::path::Path::new(&link).is_file(), "{link}");
    }
}

fn terms_and_missing_sections_are_explained(site: &Site, page: &mut Browser) {
    for file in site.pages() {
        page.visit(&address(&file));
        let terms =
            page.strings("$$('dfn').filter(it => it.checkVisibility()).map(it => it.innerText)");
        assert_has(
            &terms.join(" "),
            &["advisories", "regions", "oracle", "witness", "vacuously", "NMAC"],
        );
        assert_has(
            &page.text(".properties"),
            &["No sharp turn far away. It applies in all 45", MARKUP],
        );
        assert_has(&page.text(".sets"), &["aimed", "collision course", "wide", "turning"]);
        assert_has(
            &page.text("body"),
            &["did not fly vertical. That needs a model in all 45 regions."],
        );
        assert_has(
            &page.strings("$$('dd pre').map(it => it.textContent)").concat(),
            &["rho 60000 to 60760 ft"],
        );
        assert_eq!(page.eval("$$('nav a').every(it => $(it.hash).innerText.length > 30)"), true);
    }
    assert_has(&page.text("#result"), &["one seed"]);
    page.visit(&address(&site.point.join("report.html")));
    assert_has(
        &page.text("#result"),
        &["The oracle itself was not verified. The demo policy is code"],
    );
    assert_has(&page.text("#reach"), &["A [reach] table in the config asks for one."]);
}

fn points_have_their_own_titles_and_nmacs_are_rates(site: &Site, page: &mut Browser) {
    run(&site.folder, ["report", "--last", "--out", site.point.to_str().unwrap()]).exits(0);
    let [_, sweep] = site.pages();
    page.visit(&address(&sweep));
    let table = "$$('#result .wide').find(it => it.textContent.includes('NMACs'))";
    let header =
        page.strings(&format!("[...{table}.querySelectorAll('th')].map(it => it.innerText)"));
    let column = header.iter().position(|name| name == "NMACs in 100,000").unwrap();
    let rate = page.eval(&format!("+{table}.querySelector('tbody tr').cells[{column}].innerText"));
    let results = site.results();
    let flown =
        results["simulations"].as_array().unwrap().iter().filter(|it| it["model"] == "small");
    let nmacs: f64 = flown.map(|each| each["nmacs"].as_f64().unwrap()).sum();
    assert!(nmacs > 0.0 && (rate.as_f64().unwrap() - 1e5 * nmacs / 180.0).abs() < 1.0, "{rate}");

    for (link, count) in page.strings("$$('.points a').map(it => it.href)").iter().zip([60, 90]) {
        page.visit(link);
        let title = format!("Demo study at simulate.count={count} (not ACAS Xu)");
        assert_eq!(page.strings("[document.title, $('h1').innerText]"), [&*title; 2]);
        assert_eq!(page.eval("$('header a').href"), address(&sweep));
    }
}
