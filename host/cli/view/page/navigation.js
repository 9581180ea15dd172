// Moving the camera by mouse, trackpad, touch and keys.

/** @import { Camera } from "./camera.js" */

/**
 * @typedef {object} Navigable
 * @property {(motion: (camera: Camera, span: number) => void) => void} move
 * @property {(place: [number, number], centers: boolean) => void} pick
 * @property {Record<string, () => void>} shortcuts By key, in lower case.
 */

/** A drag over the picture's height turns the scene by half a turn. */
const TURN = Math.PI;
const KEY_TURN = Math.PI / 36;
const KEY_PAN = 0.03;
const KEY_ZOOM = 1.15;
/** A press that moves fewer pixels is a click. */
const CLICK_PIXELS = 4;
/** In sizes of the scene a second. */
const FLYING_SPEED = 0.2;

/** @type {Record<string, [number, number]>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
/**
 * By place on the keyboard, whatever its layout.
 * @type {Record<string, Vector>}
 */
const FLYING_KEYS = {
  KeyD: [1, 0, 0],
  KeyA: [-1, 0, 0],
  KeyE: [0, 1, 0],
  KeyQ: [0, -1, 0],
  KeyW: [0, 0, 1],
  KeyS: [0, 0, -1],
};

/**
 * @param {HTMLElement} surface
 * @param {Navigable} view
 */
export function navigate(surface, view) {
  followPointers(surface, view);
  followWheel(surface, view);
  followKeys(view);
}

/**
 * @param {HTMLElement} surface
 * @param {Navigable} view
 */
function followPointers(surface, view) {
  /** @type {Map<number, PointerEvent>} */
  const pressed = new Map();
  let travel = 0;

  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    travel = pressed.size ? CLICK_PIXELS : 0;
    pressed.set(event.pointerId, event);
  });
  surface.addEventListener("lostpointercapture", (event) => pressed.delete(event.pointerId));
  surface.addEventListener("contextmenu", (event) => event.preventDefault());
  surface.addEventListener("pointermove", (event) => {
    const before = pressed.get(event.pointerId);
    if (!before) {
      return;
    }
    travel = Math.max(travel, distance(before, event));
    if (travel < CLICK_PIXELS) {
      return;
    }
    pressed.set(event.pointerId, event);
    const right = (event.clientX - before.clientX) / surface.clientHeight;
    const down = (event.clientY - before.clientY) / surface.clientHeight;
    const other = [...pressed.values()].find((pointer) => pointer !== event);
    view.move((camera, span) => {
      if (other) {
        camera.pan(right / 2, down / 2);
        camera.zoom((distance(event, other) + 1) / (distance(before, other) + 1), span);
      } else if (event.shiftKey || event.buttons > 1) {
        camera.pan(right, down);
      } else if (event.altKey) {
        camera.look(right, down);
      } else if (event.ctrlKey || event.metaKey) {
        camera.roll(right * TURN);
      } else {
        camera.orbit(right * TURN, down * TURN);
      }
    });
  });
  surface.addEventListener("click", (event) => {
    if (travel < CLICK_PIXELS) {
      const { offsetX, offsetY, detail: clicks } = event;
      view.pick([offsetX / surface.clientWidth, offsetY / surface.clientHeight], clicks === 2);
    }
  });
}

/**
 * @param {MouseEvent} a
 * @param {MouseEvent} b
 */
function distance(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}

/**
 * @param {HTMLElement} surface
 * @param {Navigable} view
 */
function followWheel(surface, view) {
  /** @param {WheelEvent} event */
  const onWheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    const [right, down] = [event.deltaX * pixels, event.deltaY * pixels];
    // Browsers report a trackpad's pinch as small turns of the wheel with Ctrl held.
    const stops = event.ctrlKey ? Math.min(Math.max(down / 100, -0.3), 0.3) : down / 700;
    view.move((camera, span) => {
      if (event.shiftKey) {
        camera.pan(-right / surface.clientHeight, -down / surface.clientHeight);
      } else {
        camera.zoom(Math.exp(-stops), span);
      }
    });
  };
  surface.addEventListener("wheel", onWheel, { passive: false });
}

/** @param {Navigable} view */
function followKeys(view) {
  const flight = new Flight(view);
  /** @type {Record<string, () => void>} */
  const actions = {
    "+": () => view.move((camera, span) => camera.zoom(KEY_ZOOM, span)),
    "=": () => view.move((camera, span) => camera.zoom(KEY_ZOOM, span)),
    "-": () => view.move((camera, span) => camera.zoom(1 / KEY_ZOOM, span)),
    "[": () => view.move((camera) => camera.roll(-KEY_TURN)),
    "]": () => view.move((camera) => camera.roll(KEY_TURN)),
  };

  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const focus = event.target instanceof Element ? event.target : document.body;
    const isTaken = focus.closest(key === " " ? "input, select, button" : "input, select");
    if (isTaken || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) {
      return;
    }
    const [arrow, way] = [ARROWS[key], FLYING_KEYS[event.code]];
    const action = actions[key] ?? view.shortcuts[key];
    if (way) {
      flight.hold(event.code, way);
    } else if (arrow && event.shiftKey) {
      view.move((camera) => camera.pan(arrow[0] * KEY_PAN, arrow[1] * KEY_PAN));
    } else if (arrow) {
      view.move((camera) => camera.orbit(arrow[0] * KEY_TURN, arrow[1] * KEY_TURN));
    } else if (action) {
      action();
    } else {
      return;
    }
    event.preventDefault();
  });
  addEventListener("keyup", (event) => flight.held.delete(event.code));
  addEventListener("blur", () => flight.held.clear());
}

/** It moves the camera for as long as keys are held, and otherwise does nothing at all. */
class Flight {
  /** @type {Map<string, Vector>} */
  held = new Map();
  /** @type {number | null} */
  #time = null;
  #view;

  /** @param {Navigable} view */
  constructor(view) {
    this.#view = view;
  }

  /**
   * @param {string} key
   * @param {Vector} way
   */
  hold(key, way) {
    this.held.set(key, way);
    if (this.#time === null) {
      // A tap too short for any frame still moves it by one.
      this.#time = performance.now() - 16;
      this.#advance();
    }
  }

  #advance() {
    const now = performance.now();
    const seconds = Math.min((now - (this.#time ?? now)) / 1000, 0.1);
    this.#time = this.held.size ? now : null;
    for (const [right, up, forward] of this.held.values()) {
      this.#view.move((camera, span) => {
        const step = FLYING_SPEED * span * seconds;
        camera.fly([right * step, up * step, forward * step]);
      });
    }
    if (this.held.size) {
      requestAnimationFrame(() => this.#advance());
    }
  }
}
