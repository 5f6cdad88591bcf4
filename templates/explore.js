// The view is a query string. The controls edit it, the address shows it and the server draws it.

const byId = (id) => document.getElementById(id);
const controls = [...byId("controls").querySelectorAll("select, input")];
const usual = Object.fromEntries(controls.map((control) => [control.name, control.value]));

// A slider's unit as the address writes it, and its size in the unit of a bare number.
const UNITS = { psi: ["deg", Math.PI / 180], reach: ["kft", 1000] };
const PRINT_CELLS = 1200;
// Browsers refuse to change the address as often as a slider moves.
const ADDRESS_DELAY_MS = 150;

let view;
let pointer = null;
let addressTimer;

const unitOf = (name) => UNITS[name] ?? ["", 1];
const withKeys = (keys) => new URLSearchParams({ ...Object.fromEntries(view), ...keys });

async function ask(route, query) {
  const reply = await fetch(`${route}?${query}`).catch(() => {
    throw new Error("The explorer has stopped. Start it again with `acasxu explore`.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

async function picture(route, query) {
  const svg = await (await ask(route, query)).text();
  return new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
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

const drawMaps = latestOnly(async () => {
  const query = new URLSearchParams(view);
  let failure = "";
  byId("witness").hidden = true;
  try {
    byId("map").replaceChildren(await picture("map.svg", query));
    byId("map").dataset.view = query;
    if (query.has("witness")) {
      byId("witness").replaceChildren(await picture("witness.svg", query));
      byId("witness").hidden = false;
    }
  } catch (error) {
    failure = error.message;
  }
  byId("map").classList.toggle("stale", byId("map").dataset.view !== `${query}`);
  byId("error").textContent = failure;
  byId("error").hidden = !failure;
});

function costRow({ name, outputs, costs, advisory }) {
  const row = document.createElement("tr");
  row.insertCell().textContent = outputs === "scores" ? `${name} (negated scores)` : name;
  const headings = byId("reading").querySelectorAll("th");
  costs.forEach((cost, index) => {
    const cell = row.insertCell();
    cell.textContent = cost === null ? "never" : cost.toFixed(3);
    cell.classList.toggle("chosen", headings[index + 1].textContent === advisory);
  });
  return row;
}

const readCosts = latestOnly(async () => {
  const box = byId("reading");
  const asked = pointer && ask("costs", withKeys(pointer.shares));
  const reading = await asked?.then((reply) => reply.json()).catch(() => null);
  box.hidden = !(reading && pointer);
  if (box.hidden) return;
  box.querySelector("caption").textContent = reading.place;
  box.querySelector("thead").hidden = reading.models.length === 0;
  box.querySelector("tbody").replaceChildren(...reading.models.map(costRow));
  const left = Math.min(pointer.x + 16, document.documentElement.clientWidth - box.offsetWidth - 4);
  const fitsBelow = pointer.y + 20 + box.offsetHeight < innerHeight;
  box.style.left = `${Math.max(left, 0)}px`;
  box.style.top = `${fitsBelow ? pointer.y + 20 : pointer.y - 20 - box.offsetHeight}px`;
});

function point({ clientX: x, clientY: y }) {
  pointer = null;
  for (const panel of byId("map").querySelectorAll(".panel")) {
    const { left, bottom, width, height } = panel.getBoundingClientRect();
    const shares = { across: (x - left) / width, up: (bottom - y) / height };
    if (Object.values(shares).every((share) => share >= 0 && share <= 1)) pointer = { x, y, shares };
  }
  readCosts();
}

function showControl(control) {
  const text = view.get(control.name);
  if (control.type !== "range") {
    control.value = text;
    return;
  }
  const [unit, size] = unitOf(control.name);
  const value = text.endsWith(unit) ? Number(text.slice(0, text.length - unit.length)) : text / size;
  const output = document.querySelector(`output[for=${control.id}]`);
  // The server knows more units than this page does.
  output.textContent = Number.isNaN(value) ? text : `${+value.toFixed(1)}${control.dataset.unit}`;
  if (!Number.isNaN(value)) control.value = value;
}

function show() {
  controls.forEach(showControl);
  for (const link of document.querySelectorAll("[data-format]")) {
    link.href = `map.${link.dataset.format}?${withKeys({ cells: PRINT_CELLS })}`;
    link.download = `map-${view.get("region")}.${link.dataset.format}`;
  }
  for (const link of byId("witnesses").querySelectorAll("a")) {
    const isShown = new URLSearchParams(link.search).get("witness") === view.get("witness");
    link.ariaCurrent = isShown ? "true" : null;
  }
  drawMaps();
}

function readAddress() {
  clearTimeout(addressTimer);
  view = new URLSearchParams(location.search);
  for (const { name } of controls) {
    if (!view.has(name)) view.set(name, usual[name] + unitOf(name)[0]);
  }
  show();
}

byId("controls").addEventListener("input", ({ target: { name, value } }) => {
  view.set(name, value + unitOf(name)[0]);
  // A witness lies in one slice of one region.
  if (["region", "psi", "v_own", "v_int"].includes(name)) view.delete("witness");
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `?${view}`), ADDRESS_DELAY_MS);
  show();
});

byId("witnesses").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.search);
  readAddress();
});

byId("map").addEventListener("pointermove", point);
byId("map").addEventListener("pointerdown", point);
byId("map").addEventListener("pointerleave", () => {
  pointer = null;
  readCosts();
});
addEventListener("popstate", readAddress);
readAddress();
