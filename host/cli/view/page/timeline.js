// Playing and scrubbing a trajectory.

import { element, onClick, typed } from "./dom.js";

/** A movie's default rate. Frames that take longer slow it down, and none is skipped. */
const FRAME_MILLISECONDS = 1000 / 30;

export class Timeline {
  frame = 0;
  #frames = 1;
  #isPlaying = false;
  /** When the frame was chosen. */
  #time = 0;
  /** @type {number | undefined} */
  #timer;
  #slider = typed("frame", HTMLInputElement);
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#slider.oninput = () => {
      this.pause();
      this.go(this.#slider.valueAsNumber);
    };
    onClick("play", () => this.toggle());
  }

  /** @param {number} frames */
  setLength(frames) {
    if (frames !== this.#frames) {
      this.#frames = frames;
      element("timeline").hidden = frames < 2;
      this.#slider.max = String(frames - 1);
      this.go(Math.min(this.frame, frames - 1));
    }
  }

  /** @param {number} frame Past either end, it comes round. */
  go(frame) {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.frame = (frame + this.#frames) % this.#frames;
    this.#time = performance.now();
    this.#slider.valueAsNumber = this.frame;
    element("frame-number").textContent = `${this.frame} / ${this.#frames - 1}`;
    this.#onChange();
  }

  /** @param {number} frames */
  step(frames) {
    this.pause();
    this.go(this.frame + frames);
  }

  toggle() {
    if (this.#isPlaying || this.#frames < 2) {
      this.pause();
      return;
    }
    this.#isPlaying = true;
    element("play").textContent = "Pause";
    this.go(this.frame + 1);
  }

  pause() {
    clearTimeout(this.#timer);
    this.#isPlaying = false;
    element("play").textContent = "Play";
  }

  /** @param {number} frame The one that has just been drawn. */
  noteShown(frame) {
    if (this.#isPlaying && frame === this.frame) {
      const wait = this.#time + FRAME_MILLISECONDS - performance.now();
      this.#timer ??= setTimeout(() => this.go(frame + 1), wait);
    }
  }
}
