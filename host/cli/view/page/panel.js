// The panel's fields. Each sets one flag of `gridray render`, as the program describes it.

import { element, make } from "./dom.js";

/** @type {Record<string, string>} */
const PLACEHOLDERS = { select: "all", "color-range": "low,high" };

/**
 * Shows a flag's value: the one that is set, if any, and the one that the picture has, if known.
 * @typedef {(own: string | undefined, effective: string | undefined) => void} Show
 * @typedef {(value: string) => void} Change
 * @typedef {{node: HTMLElement, show: Show}} Field
 */

export class Panel {
  /**
   * Only the flags that are set.
   * @type {Settings}
   */
  settings = {};
  /** @type {Map<string, Show>} */
  #fields = new Map();
  #colorings = make("datalist", { id: "colorings" });
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    element("panel").append(this.#colorings);
  }

  /** @param {Hello} hello */
  build({ controls, settings }) {
    this.settings = settings;
    for (const control of controls) {
      const { flag, label, help } = control;
      const { node, show } = fieldOf(control, (value) => this.set(flag, value));
      const caption = make("label", { htmlFor: flag, title: `--${flag}: ${help}` }, label);
      const group = control.needs_particles ? "particle-controls" : "picture-controls";
      element(group).append(caption, node);
      this.#fields.set(flag, show);
    }
    this.show({});
  }

  /**
   * @param {string} flag
   * @param {string} value If it is empty, the flag is left out.
   */
  set(flag, value) {
    const { [flag]: _, ...others } = this.settings;
    this.settings = value === "" ? others : { ...others, [flag]: value };
    this.#onChange();
  }

  /** @param {Settings} effective */
  show(effective) {
    for (const [flag, show] of this.#fields) {
      show(this.settings[flag], effective[flag]);
    }
  }

  /** @param {Summary} scene */
  describe({ has_particles, colorings, warnings }) {
    // A selection that matches nothing must stay within reach.
    element("particles").hidden &&= !has_particles;
    this.#colorings.replaceChildren(...colorings.map((value) => make("option", { value })));
    element("notes").hidden = warnings.length === 0;
    element("warnings").replaceChildren(...warnings.map((text) => make("li", {}, text)));
  }
}

/** @type {(control: Control, change: Change) => Field} */
function fieldOf({ flag, is_switch, choices }, change) {
  if (is_switch) {
    return checkbox(flag, change);
  }
  if (choices.length > 0) {
    return menu(flag, choices, change);
  }
  if (flag === "exposure") {
    return slider(flag, change);
  }
  return flag === "background" ? swatch(flag, change) : textBox(flag, change);
}

/** @type {(id: string, change: Change) => Field} */
function checkbox(id, change) {
  const node = make("input", { id, type: "checkbox" });
  node.onchange = () => change(String(node.checked));
  return {
    node,
    show(own, effective) {
      node.checked = (own ?? effective) === "true";
    },
  };
}

/** @type {(id: string, choices: string[], change: Change) => Field} */
function menu(id, choices, change) {
  const unset = make("option", { value: "" });
  const options = choices.map((value) => make("option", { value }, value));
  const node = make("select", { id }, unset, ...options);
  node.onchange = () => change(node.value);
  return {
    node,
    show(own, effective) {
      const text = effective && !own ? `default (${effective})` : "default";
      // An open menu closes, or loses its place, whenever it is touched.
      if (unset.text !== text || node.value !== (own ?? "")) {
        unset.text = text;
        node.value = own ?? "";
      }
    },
  };
}

/** @type {(id: string, change: Change) => Field} */
function slider(id, change) {
  const input = make("input", { id, type: "range", min: "-5", max: "5", step: "0.1" });
  const output = make("output", {});
  /** @param {string} value */
  const show = (value) => {
    input.value = value;
    output.value = Number(value).toFixed(1).replace("-", "−");
  };
  input.oninput = () => {
    show(input.value);
    change(input.value);
  };
  input.ondblclick = () => change("");
  return {
    node: make("div", { className: "row" }, input, output),
    show: (own, effective) => show(own ?? effective ?? "0"),
  };
}

/** @type {(id: string, change: Change) => Field & {node: HTMLInputElement}} */
function textBox(id, change) {
  const node = make("input", { id, type: "text", spellcheck: false, autocomplete: "off" });
  node.onchange = () => change(node.value.trim());
  if (id === "color-by") {
    node.setAttribute("list", "colorings");
  }
  return {
    node,
    show(own, effective) {
      node.placeholder = effective ?? PLACEHOLDERS[id] ?? "default";
      if (document.activeElement !== node) {
        node.value = own ?? "";
      }
    },
  };
}

/** @type {(id: string, change: Change) => Field} */
function swatch(id, change) {
  const text = textBox(id, change);
  const picker = make("input", { type: "color", ariaLabel: "Pick a colour" });
  picker.oninput = () => {
    text.node.value = picker.value;
    change(picker.value);
  };
  return {
    node: make("div", { className: "row" }, text.node, picker),
    show(own, effective) {
      text.show(own, effective);
      picker.value = effective ?? picker.value;
    },
  };
}
