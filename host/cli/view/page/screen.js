// The canvas: its size, and drawing the strips of pictures on it.

import { element, make, typed } from "./dom.js";

export class Screen {
  canvas = typed("picture", HTMLCanvasElement);
  /**
   * Its pixels on the display.
   * @type {Size}
   */
  size = [1, 1];
  /**
   * Its width over its height, unless it fills the stage.
   * @type {number | null}
   */
  #aspect = null;
  #stage = element("stage");
  /** @type {Promise<unknown>} */
  #drawn = Promise.resolve();

  /** @param {() => void} onResize */
  constructor(onResize) {
    this.#layOut();
    new ResizeObserver(() => {
      this.#layOut();
      onResize();
    }).observe(this.#stage);
  }

  /** @param {Size | null} size The size of a saved picture, whose shape the canvas takes. */
  shapeLike(size) {
    this.#aspect = size && size[0] / size[1];
    this.#layOut();
  }

  #layOut() {
    const { clientWidth, clientHeight } = this.#stage;
    const width = Math.min(clientWidth, this.#aspect ? clientHeight * this.#aspect : Infinity);
    const height = this.#aspect ? width / this.#aspect : clientHeight;
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    // Beyond two pixels to a point, more cost time and show nothing.
    const density = Math.min(devicePixelRatio, 2);
    /** @param {number} side */
    const pixels = (side) => Math.max(Math.round(side * density), 1);
    this.size = [pixels(width), pixels(height)];
  }

  /**
   * Decodes the strips side by side, and draws them all at once, after those that came before.
   * @param {Strips} parcel
   * @param {Uint8Array<ArrayBuffer>} files
   * @returns {Promise<void>}
   */
  draw({ size, strips }, files) {
    let end = 0;
    const decoded = strips.map(async ([top, length]) => {
      end += length;
      const file = new Blob([files.subarray(end - length, end)]);
      return { top, bitmap: await createImageBitmap(file) };
    });
    const drawn = Promise.all([Promise.all(decoded), this.#drawn]).then(([parts]) => {
      const rows = parts.reduce((sum, { bitmap }) => sum + bitmap.height, 0);
      this.#resize(size, rows < size[1]);
      for (const { top, bitmap } of parts) {
        this.canvas.getContext("2d")?.drawImage(bitmap, 0, top);
        bitmap.close();
      }
    });
    this.#drawn = drawn.catch(reportError);
    return drawn;
  }

  /**
   * @param {Size} size
   * @param {boolean} keepsPicture Whether the picture so far, such as a preview, is stretched to fit.
   */
  #resize([width, height], keepsPicture) {
    const canvas = this.canvas;
    if (canvas.width === width && canvas.height === height) {
      return;
    }
    const old = keepsPicture && make("canvas", { width: canvas.width, height: canvas.height });
    if (old) {
      old.getContext("2d")?.drawImage(canvas, 0, 0);
    }
    Object.assign(canvas, { width, height });
    if (old) {
      canvas.getContext("2d")?.drawImage(old, 0, 0, width, height);
    }
  }
}
