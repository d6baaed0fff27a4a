// A run's sign-offs, with the forms that give one and withdraw one.

import { Action, field, form } from "nofluke/app/forms.js";
import { post } from "nofluke/app/server.js";
import { h } from "nofluke/lib/dom.js";
import { muted } from "nofluke/parts/basics.js";
import { signOffLine } from "nofluke/run/verdict.js";

/** @param {string} reasonLabel */
function nameAndReason(reasonLabel) {
  return h(".actions", field("Your name", { name: "person" }), field(reasonLabel, { name: "reason" }));
}

/** @param {() => Promise<void>} refresh */
export function signOffControls(refresh) {
  const [signing, withdrawing] = [new Action(), new Action()];

  /** @type {(route: string, values: object) => (sent: HTMLFormElement) => Promise<void>} */
  const send = (route, values) => async (sent) => {
    try {
      await post(route, { ...Object.fromEntries(new FormData(sent)), ...values });
      sent.reset();
      sent.closest("details")?.removeAttribute("open");
      document.getElementById("sign-offs")?.focus(); // the form itself may be about to go
    } finally {
      await refresh();
    }
  };

  /** @type {(run: string, position: number) => Child} */
  const withdrawal = (run, position) =>
    h(
      "details.controls",
      h("summary", "Withdraw"),
      form(
        muted("The sign-off stays on the record, marked as withdrawn."),
        nameAndReason("Why it is withdrawn"),
        withdrawing.button("Withdraw this sign-off", send("withdraw_sign_off", { run, position })),
      ),
    );

  /** @param {View.RunPage} page */
  const signingForm = ({ run, sign_offs: { decision, choices } }) =>
    h(
      "details.controls",
      { key: decision }, // what was typed about one decision must not carry over to another
      h("summary", "Sign off"),
      form(
        muted(
          `Your choice is recorded beside ${decision.toUpperCase()}. It does not change that, or deploy anything.`,
        ),
        nameAndReason("Reason"),
        h(
          ".actions",
          choices.map(({ verdict, words }, position) =>
            signing.button(
              words,
              send("sign_off", { run, verdict, seen: decision }),
              position ? "" : "primary",
            ),
          ),
        ),
      ),
    );

  /** @param {View.RunPage} page */
  return (page) => [
    page.sign_offs.given.map((signOff, position) =>
      signOffLine(signOff, !signOff.is_withdrawn && withdrawal(page.run, position)),
    ),
    page.sign_offs.choices.length > 0 && signingForm(page),
    [signing, withdrawing].map((action) => action.error && action.status()),
  ];
}
