// Fields, and buttons that write something.

import { h } from "nofluke/lib/dom.js";
import { redraw } from "nofluke/lib/screen.js";
import { withCode } from "nofluke/parts/basics.js";

/**
 * @param {string} label
 * @param {Attributes} attributes
 */
export function field(label, attributes) {
  return h("label.field", label, h("input", { required: true, autocomplete: "off", ...attributes }));
}

/** A write to the server. It cannot be started twice at once, and it keeps its error for the page to show. */
export class Action {
  isBusy = false;
  error = "";

  /** @param {() => Promise<unknown>} write */
  async run(write) {
    if (this.isBusy) return;
    this.isBusy = true;
    this.error = "";
    redraw();
    try {
      await write();
    } catch (error) {
      this.error = /** @type {Error} */ (error).message;
    }
    this.isBusy = false;
    redraw();
  }

  status() {
    return h("p.problem", { role: "status" }, withCode(this.error));
  }

  /**
   * A button that only a single press of its own sets off. It does not submit its form, so Enter in a field
   * does nothing. The second click of a double click may land on a button that the first one brought up.
   * @param {string} words
   * @param {(form: HTMLFormElement) => Promise<unknown>} write
   */
  button(words, write, style = "") {
    /** @param {MouseEvent & { currentTarget: { form: HTMLFormElement } }} event */
    const onclick = ({ detail: clicks, currentTarget: { form } }) => {
      if (clicks <= 1 && form.reportValidity()) this.run(() => write(form));
    };
    return h("button", { type: "button", class: style, "aria-disabled": `${this.isBusy}`, onclick }, words);
  }
}

/**
 * A form that only its `Action` buttons can send.
 * @param {Child[]} children
 */
export function form(...children) {
  return h("form.stack", { onsubmit: (event) => event.preventDefault() }, children);
}
