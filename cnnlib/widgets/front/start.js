// Runs an explorer: in a notebook, on the widget's model, or on a web page, with a stand-in.

import { button } from "./controls.js";
import { h, update } from "./dom.js";
import { STYLES } from "./look.js";

/**
 * Show an explorer in `el`, and return a function that stops it.
 *
 * An explorer's module exports `view`, which is called again after each change, with:
 *   given   what Python handed over, after the module's `prepare` if it has one
 *   state   the settings, always current
 *   set     a function that changes some of them
 *   player  `playing`, `play(tick, milliseconds)` and `pause()`; a tick returns false to end
 *   width   the room that there is, in pixels
 *   redraw  a function that calls `view` again, after a change that is not to a setting
 *
 * Reset puts the settings back, and is left out if there are none.
 */
export function start({ view, prepare = (given) => given }, { model, el }) {
  const { title, initial, ...data } = model.get("given");
  const given = prepare(data);
  const state = new Proxy({}, { get: (_, name) => model.get(name) });
  const body = isolated(el);
  let width = 640;
  let waiting = false;
  let timer;

  function set(changes) {
    for (const [name, value] of Object.entries(changes)) model.set(name, value);
    model.save_changes();
  }

  const player = {
    playing: false,
    play(tick, milliseconds) {
      clearInterval(timer);
      timer = setInterval(() => tick() === false && player.pause(), milliseconds);
      player.playing = true;
      drawSoon();
    },
    pause() {
      clearInterval(timer);
      player.playing = false;
      drawSoon();
    },
  };

  function reset() {
    player.pause();
    set(initial);
  }

  function draw() {
    waiting = false;
    const resettable = Object.keys(initial).length > 0;
    const header = h("header", {}, h("strong", {}, title), resettable && button("Reset", reset));
    const content = view({ given, initial, state, set, player, width, redraw: drawSoon });
    update(body, [header, h("div.content", {}, content)]);
  }

  function drawSoon() {
    if (!waiting) queueMicrotask(draw);
    waiting = true;
  }

  const observer = new ResizeObserver(([{ contentRect }]) => {
    const room = Math.floor(contentRect.width);
    if (room < 200 || room === width) return;
    width = room;
    requestAnimationFrame(draw);
  });
  observer.observe(body);
  body.setAttribute("aria-label", title);
  model.on("change", drawSoon);
  draw();
  return () => {
    clearInterval(timer);
    observer.disconnect();
  };
}

/** Make a place that the page's styles and keyboard shortcuts do not reach. */
function isolated(el) {
  const host = document.createElement("div");
  host.className = "cnnlib-explorer";
  host.dataset.lmSuppressShortcuts = "true"; // JupyterLab's
  host.addEventListener("keydown", (event) => {
    if (event.key?.startsWith("Arrow")) event.stopPropagation(); // the site's, to turn the page
  });
  const shadow = host.attachShadow({ mode: "open" });
  update(shadow, [h("style", {}, STYLES), h("section")]);
  el.replaceChildren(host);
  return shadow.lastChild;
}

/** With no kernel, this is all of a widget's model that an explorer needs. */
function standIn(values) {
  const listeners = [];
  return {
    get: (name) => values[name],
    set: (name, value) => (values[name] = value),
    on: (_, listener) => listeners.push(listener),
    save_changes: () => listeners.forEach((listener) => listener()),
  };
}

/** Bring a web page's stored outputs to life. `files` holds the data that they leave out. */
export function startAll(explorers, files) {
  for (const el of document.querySelectorAll("[data-explorer][data-state]")) {
    const values = JSON.parse(el.dataset.state);
    Object.assign(values.given, files[el.dataset.file]);
    start(explorers[el.dataset.explorer], { model: standIn(values), el });
  }
}
