// The view is a query string. The controls edit it, the address shows it and the server draws it.

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const controls = all("select, input");
const figures = all("figure");

// A slider's unit as the address writes it, and its size in the unit of a bare number.
const DEGREES = ["deg", Math.PI / 180];
const KILOFEET = ["kft", 1000];
const UNITS = { psi: DEGREES, theta: DEGREES, turn: DEGREES, reach: KILOFEET, rho: KILOFEET };
const PRINT_CELLS = 1200;
const MOST_SCREEN_CELLS = 800;
// The pictures are laid out for their room, so that their type is as large in any window.
const PIXELS_TO_A_POINT = 2.1;
// A picture that is too high at any width is shrunk, if this much is enough.
const LEAST_SCALE = 0.8;
// Browsers refuse to change the address as often as a slider moves.
const ADDRESS_DELAY_MS = 150;
// A pointer that moves less than this between its press and its release has clicked.
const DRAG_PIXELS = 5;

let view;
// What the server makes of the view: the controls' values, the pictures and the flight.
let state = null;
// The extent of the tracks while the intruder is dragged.
let dragged = null;
let pointer = null;
let wantsScroll = false;
// What the address had that does not fit this run, in words.
let leftOut = "";

const unitOf = (name) => UNITS[name] ?? ["", 1];
const isShare = (share) => share >= 0 && share <= 1;
const withKeys = (query, keys) => new URLSearchParams({ ...Object.fromEntries(query), ...keys });

async function ask(route, query) {
  const reply = await fetch(`${route}?${query}`).catch(() => {
    throw new Error("The explorer has stopped. Start it again with `acasxu explore`, and open the address that it prints.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

// Runs `job` one at a time. Calls made meanwhile become one more run, so nothing queues up.
function latestOnly(job) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await job();
    }
    running = false;
  };
}

// Drawing

const toPoints = (pixels) => `${Math.min(Math.max(Math.floor(pixels / PIXELS_TO_A_POINT), 144), 1400)}pt`;

// The height in which a picture is seen whole, with its axes and its legend.
function roomFor(figure) {
  const top = (element) => element.getBoundingClientRect().top;
  const isBesideControls = byId("stage").offsetLeft > byId("controls").offsetWidth;
  const abovePage = isBesideControls ? top(byId("stage")) + scrollY : 0;
  const aboveFigure = top(byId("pictures")) - top(byId("stage")) + figure.querySelector("figcaption").offsetHeight;
  const room = innerHeight - abovePage - aboveFigure - 4;
  // Above the tracks, the maps of the present second must leave room for them.
  return getComputedStyle(figure).order < 0 ? 0.45 * room : room;
}

async function drawFigure(figure, query) {
  const name = figure.dataset.picture;
  for (const link of all("a", figure)) {
    link.href = `${name}.${link.dataset.format}?${withKeys(query, { cells: PRINT_CELLS })}`;
    link.download = `${state.pictures[name]}.${link.dataset.format}`;
  }
  const cells = Math.max(Math.min(figure.clientWidth, MOST_SCREEN_CELLS), 300);
  const fitted = withKeys(new URLSearchParams({ cells }), Object.fromEntries(query));
  fitted.set("width", toPoints((name === "witness" ? byId("pictures") : figure).clientWidth));
  const room = roomFor(figure);
  fitted.set("height", toPoints(room));
  if (dragged) fitted.set("extent", dragged);
  const svg = await (await ask(`${name}.svg`, fitted)).text();
  const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  const [width, height] = ["width", "height"].map((side) => parseFloat(picture.getAttribute(side)) * PIXELS_TO_A_POINT);
  const shrink = room / height;
  picture.style.width = `${shrink >= LEAST_SCALE ? width * Math.min(shrink, 1) : width}px`;
  byId(name).replaceChildren(picture);
  byId(name).dataset.view = query;
}

function showControls() {
  for (const part of all("[data-for]")) {
    part.hidden = part.dataset.for !== "" && !(part.dataset.for in state.pictures);
  }
  if (state.flight) byId("second").max = state.flight.last_second;
  for (const control of controls) {
    const value = state.controls[control.name];
    control.value = control.type === "range" ? value / unitOf(control.name)[1] : value;
    if (control.type === "range") showValue(control, value / unitOf(control.name)[1]);
  }
  for (const link of all("#lists a")) {
    const keys = [...new URLSearchParams(link.search)].filter(([key]) => key !== "reach");
    const isWitness = keys.some(([key, value]) => key === "witness" && view.get(key) === value);
    const isShown = isWitness ? state.pictures.witness : keys.every(([key, value]) => view.get(key) === value);
    link.ariaCurrent = isShown ? "true" : null;
  }
}

function showValue({ id, dataset }, value) {
  document.querySelector(`output[for=${id}]`).textContent = `${+(+value).toFixed(1)}${dataset.unit}`;
}

// Takes out of the address what the server left out, and puts back a clock that is past the end.
function correct(query) {
  const [before, unfit] = [`${query}`, Object.entries(state.unfit)];
  if (unfit.length > 0) {
    const lines = unfit.map(([key, why]) => `${key}=${query.get(key)}: ${why}.`);
    leftOut = ["These parts of the address do not fit this run, and were left out:", ...lines].join("\n");
  }
  for (const [key] of unfit) query.delete(key);
  if (query.get("second") > state.controls.second) query.set("second", state.controls.second);
  if (before === `${query}`) return;
  view = new URLSearchParams(query);
  if (addressTimer === null) history.replaceState(null, "", `?${view}`);
}

function showError(failure) {
  const words = [leftOut, failure].filter(Boolean).join("\n");
  byId("error").firstChild.textContent = `${words}\n`;
  byId("error").hidden = !words;
}

const draw = latestOnly(async () => {
  const query = new URLSearchParams(view);
  let failure = "";
  try {
    state = await (await ask("view", query)).json();
    // A slider that has moved on since must not be pulled back.
    if (`${query}` === `${view}`) {
      correct(query);
      showControls();
    }
    showError("");
    for (const figure of figures) figure.hidden = !(figure.dataset.picture in state.pictures);
    const shown = figures.filter((figure) => !figure.hidden);
    // The slices of a witness take the width that they need, and the map gets the rest.
    const first = state.pictures.witness && drawFigure(shown.shift(), query);
    await Promise.allSettled([first]);
    const outcomes = await Promise.allSettled([first, ...shown.map((figure) => drawFigure(figure, query))]);
    failure = outcomes.find((outcome) => outcome.reason)?.reason.message ?? "";
  } catch (error) {
    failure = error.message;
  }
  for (const figure of figures) {
    figure.classList.toggle("stale", byId(figure.dataset.picture).dataset.view !== `${query}`);
  }
  showError(failure);
  // A link may have been chosen while an earlier view was being drawn.
  if (wantsScroll && `${query}` === `${view}`) {
    const { top } = byId("stage").getBoundingClientRect();
    if (top < 0 || top > innerHeight / 3) byId("stage").scrollIntoView();
    wantsScroll = false;
  }
  placeHandle();
  readCosts();
});

// The costs under the pointer

function costRow({ name, outputs, costs, advisory }) {
  const row = document.createElement("tr");
  row.insertCell().textContent = outputs === "scores" ? `${name} (negated scores)` : name;
  const headings = all("#reading th");
  costs.forEach((cost, index) => {
    const cell = row.insertCell();
    cell.textContent = cost === null ? "never" : cost.toFixed(3);
    cell.classList.toggle("chosen", headings[index + 1].textContent === advisory);
  });
  return row;
}

// Where a place of the window lies in an element, as shares from its lower left corner.
function sharesOf(element, { x, y }) {
  const { left, bottom, width, height } = element.getBoundingClientRect();
  return { across: (x - left) / width, up: (bottom - y) / height };
}

// The query for the costs under the pointer, in the view that the picture there was drawn for.
function pointedAt() {
  for (const figure of pointer && !dragged ? all("figure:not([hidden], .stale)") : []) {
    const picture = figure.dataset.picture;
    for (const [panel, element] of all(".panel", figure).entries()) {
      const shares = sharesOf(element, pointer);
      if (!Object.values(shares).every(isShare)) continue;
      return withKeys(new URLSearchParams(byId(picture).dataset.view), { picture, panel, ...shares });
    }
  }
  return null;
}

const readCosts = latestOnly(async () => {
  const box = byId("reading");
  const query = pointedAt();
  const reading = query && (await ask("costs", query).then((reply) => reply.json()).catch(() => null));
  box.hidden = !(reading && pointer);
  if (box.hidden) return;
  box.dataset.view = query;
  box.querySelector("caption").textContent = reading.place;
  box.querySelector("thead").hidden = reading.models.length === 0;
  box.querySelector("tbody").replaceChildren(...reading.models.map(costRow));
  box.style.left = 0;
  const left = Math.min(pointer.x + 16, document.body.clientWidth - box.offsetWidth - 4);
  const fitsBelow = pointer.y + 20 + box.offsetHeight < innerHeight;
  box.style.left = `${Math.max(left, 0)}px`;
  box.style.top = `${fitsBelow ? pointer.y + 20 : pointer.y - 20 - box.offsetHeight}px`;
});

for (const type of ["pointermove", "pointerdown", "pointerleave"]) {
  byId("pictures").addEventListener(type, ({ x, y }) => {
    pointer = type === "pointerleave" ? null : { x, y };
    readCosts();
  });
}
addEventListener("scroll", readCosts);

// The address. One drag of a slider or of the intruder is one step for Back.

let addressTimer = null;
let isHeld = false;
let replacesLast = false;

function writeAddress() {
  if (addressTimer === null) return;
  clearTimeout(addressTimer);
  addressTimer = null;
  if (location.search !== `?${view}`) history[replacesLast ? "replaceState" : "pushState"](null, "", `?${view}`);
  replacesLast = isHeld;
}

for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
  const note = () => {
    writeAddress();
    isHeld = type === "pointerdown";
    replacesLast = false;
  };
  addEventListener(type, note, { capture: true });
}

function readAddress() {
  clearTimeout(addressTimer);
  addressTimer = null;
  view = new URLSearchParams(location.search);
  leftOut = "";
  draw();
}

function change(keys) {
  // What a witness settled must outlast it.
  for (const name of view.has("witness") && state ? ["region", "a", "b", "psi", "v_own", "v_int", "reach"] : []) {
    if (!view.has(name)) view.set(name, state.controls[name]);
  }
  // The model that violates stays beside the one that is chosen to compare with it.
  if ("b" in keys && view.get("b") === (state?.violator ?? "")) view.set("a", state.violator);
  leftOut = "";
  for (const [name, value] of Object.entries(keys)) {
    view.set(name, value + unitOf(name)[0]);
    // A witness lies in one slice of one region.
    if (["view", "region", "psi", "v_own", "v_int"].includes(name)) view.delete("witness");
    if (name === "tau") view.delete("tau_rate");
    // A file's encounter may end at a second that suits only its own start.
    if (!["second", "a", "b"].includes(name)) view.delete("seconds");
  }
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, ADDRESS_DELAY_MS);
  draw();
}

addEventListener("input", ({ target }) => {
  if (target.type === "range") showValue(target, target.value);
  change({ [target.name]: target.value });
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  writeAddress();
  history.pushState(null, "", link.href);
  wantsScroll = true;
  readAddress();
});

// Flights

function step(by) {
  const second = Number(view.get("second") ?? 0) + by;
  change({ second: Math.min(Math.max(second, 0), state.flight?.last_second ?? 0) });
}

byId("earlier").addEventListener("click", () => step(-1));
byId("later").addEventListener("click", () => step(1));
byId("closest").addEventListener("click", () => change({ second: state.flight?.closest_second ?? 0 }));

function moveHandle({ x, y }) {
  const { left, top } = byId("pictures").getBoundingClientRect();
  Object.assign(byId("handle").style, { left: `${x - left}px`, top: `${y - top}px` });
}

function placeHandle() {
  if (dragged) return;
  const panel = document.querySelector("figure:not([hidden], .stale) .tracks");
  byId("handle").hidden = !(panel && state.flight);
  if (byId("handle").hidden) return;
  const [x0, x1, y0, y1] = state.flight.extent;
  const { rho, theta } = state.controls;
  const [across, up] = [(rho * Math.cos(theta) - x0) / (x1 - x0), (rho * Math.sin(theta) - y0) / (y1 - y0)];
  // The view closes in as the intruder nears, and may leave its start out.
  byId("handle").hidden = ![across, up].every(isShare);
  const { left, bottom, width, height } = panel.getBoundingClientRect();
  moveHandle({ x: left + width * across, y: bottom - height * up });
}

// A finger drags by the handle, and scrolls elsewhere. A mouse may start anywhere among the tracks.
byId("pictures").addEventListener("pointerdown", (start) => {
  const isHandle = start.target.closest("#handle");
  const panel = isHandle ? 0 : all(".tracks").indexOf(start.target);
  if (panel < 0 || start.button !== 0 || !state?.flight || (!isHandle && start.pointerType === "touch")) return;
  start.preventDefault();
  const { extent } = state.flight;
  const [x0, x1, y0, y1] = extent;
  const ended = new AbortController();
  const follow = (event) => {
    if (!dragged && Math.hypot(event.x - start.x, event.y - start.y) < DRAG_PIXELS) return;
    dragged = extent;
    const { across, up } = sharesOf(all(".tracks")[panel], event);
    const [x, y] = [x0 + across * (x1 - x0), y0 + up * (y1 - y0)];
    moveHandle(event);
    const theta = Math.atan2(y, x) / DEGREES[1];
    change({ rho: +(Math.hypot(x, y) / KILOFEET[1]).toFixed(2), theta: +theta.toFixed(2), second: 0 });
  };
  const release = () => {
    ended.abort();
    if (!dragged) return;
    dragged = null;
    draw();
  };
  addEventListener("pointermove", follow, { signal: ended.signal });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, release, { signal: ended.signal });
});

let drawnSize = [innerWidth, innerHeight];
addEventListener("resize", () => {
  // A phone's address bar changes the height a little as the page scrolls.
  if (drawnSize[0] === innerWidth && Math.abs(drawnSize[1] - innerHeight) < 80) return;
  drawnSize = [innerWidth, innerHeight];
  draw();
});
addEventListener("popstate", readAddress);
wantsScroll = /[?&](witness|view)=/.test(location.search);
readAddress();
