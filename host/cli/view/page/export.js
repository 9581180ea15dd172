// Taking the view away: as a command, as lines of a scene file, or as a picture.

import { element, make, onClick, tell, typed } from "./dom.js";

const NOTICE_MILLISECONDS = 1500;

export class Export {
  /**
   * The saved picture's, unless that is the view's own.
   * @type {Size | null}
   */
  size = null;
  #texts = { command: "", scene_file: "" };
  #width = typed("width", HTMLInputElement);
  #height = typed("height", HTMLInputElement);
  #progress = typed("save-progress", HTMLProgressElement);

  /**
   * @param {(request: PageRequest) => void} send
   * @param {() => void} onResize
   */
  constructor(send, onResize) {
    for (const side of [this.#width, this.#height]) {
      side.onchange = () => {
        this.#readSize(side);
        onResize();
      };
    }
    for (const format of ["png", "exr"]) {
      onClick(`save-${format}`, () => {
        this.showProgress(0);
        send({ type: "save", format });
      });
    }
    onClick("cancel-save", () => send({ type: "cancel" }));
    this.#copies("copy-command", () => this.#texts.command);
    this.#copies("copy-scene-file", () => this.#texts.scene_file);
  }

  /** @param {Size | null} size */
  setSize(size) {
    this.size = size;
    this.#width.value = String(size?.[0] ?? "");
    this.#height.value = String(size?.[1] ?? "");
  }

  /**
   * One side alone keeps the view's shape, and emptying either returns to the view's size.
   * @param {HTMLInputElement} changed
   */
  #readSize(changed) {
    const growth = changed.valueAsNumber / Number(changed.placeholder);
    /** @param {HTMLInputElement} side */
    const read = (side) =>
      Math.max(Math.round(side.valueAsNumber || Number(side.placeholder) * growth), 1);
    this.setSize(growth > 0 ? [read(this.#width), read(this.#height)] : null);
  }

  /**
   * @param {Strips} shown
   * @param {Size} viewSize
   */
  show({ command, scene_file }, viewSize) {
    if (command !== this.#texts.command) {
      // A line may break after any hyphen, unless each word is a box of its own.
      const words = command.split(" ").flatMap((word) => [" ", make("span", {}, word)]);
      element("command").replaceChildren(...words.slice(1));
    }
    this.#texts = { command, scene_file };
    this.#width.placeholder = String(viewSize[0]);
    this.#height.placeholder = String(viewSize[1]);
  }

  /** @param {number} done */
  showProgress(done) {
    this.#progress.value = done;
    this.#setSaving(true, null);
  }

  /** @param {string | null} error */
  endSaving(error) {
    this.#setSaving(false, error);
  }

  /**
   * @param {boolean} isSaving
   * @param {string | null} error
   */
  #setSaving(isSaving, error) {
    element("saving").hidden = !isSaving;
    element("save-choices").hidden = isSaving;
    tell("save-error", error);
  }

  /**
   * @param {string} name
   * @param {Uint8Array<ArrayBuffer>} file
   */
  download(name, file) {
    const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
    make("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
    this.endSaving(null);
  }

  /**
   * @param {string} id
   * @param {() => string} text
   */
  #copies(id, text) {
    const button = element(id);
    const label = button.textContent;
    onClick(id, async () => {
      button.textContent = await navigator.clipboard.writeText(text()).then(
        () => "Copied",
        () => "Not allowed",
      );
      setTimeout(() => button.replaceChildren(label), NOTICE_MILLISECONDS);
    });
  }
}
