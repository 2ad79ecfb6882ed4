// The result of "Test my camera", for someone who knows neither the command line nor the field's terms.

import { byId, element, showCard, write } from "./view.js";

const ERRORS = {
  bona_fide: "People turned away",
  print: "Printed photos let in",
  replay: "Photos on screens let in",
  mask: "Masks let in",
};

// A frame that gets no verdict opens no door, so it counts as turning the person away.
const turnedAway = ({ counts: { bona_fide: live } }) => [live.total - live.accepted, live.total];
const letIn = ({ counts: { attack } }) => [attack.accepted, attack.total];
const share = ([part, whole]) => (whole ? part / whole : 0);
const percent = (rate) => `${(100 * rate).toFixed(1)}%`;

// `report` is the service's answer, or its refusal to adapt, which has `served` and `detail` alone.
export function showReport(report, signal) {
  const { served, model } = report;
  showErrors("served", served);
  write("summary", summarise(served));
  byId("adapted").hidden = !model;
  byId("not-adapted").hidden = Boolean(model);
  if (model) showAdapted(report, signal);
  else write("refusal", explainRefusal(served));
  const remarks = report.warnings ?? [report.detail];
  byId("warnings").replaceChildren(...remarks.map((remark) => element("li", remark)));
  byId("remarks").hidden = !remarks.length;
  showCard("report");
  byId("report").focus();
}

function showErrors(column, rates) {
  for (const [row, errors] of Object.entries({ you: turnedAway(rates), photo: letIn(rates) })) {
    const rate = errors[1] ? `${Math.round(100 * share(errors))}%` : "–";
    byId(`${column}-${row}`).replaceChildren(rate, element("small", errors.join(" of ")));
  }
}

function summarise(served) {
  if (letIn(served)[0]) return "Your photo passed for a live person in some frames. Do not rely on this model here.";
  if (turnedAway(served)[0]) return "Your photo was never let in, but you were turned away in some frames.";
  return "You were let in every time, and your photo never.";
}

function explainRefusal(served) {
  if (share(letIn(served)) > 1 - share(turnedAway(served))) {
    return "The photo was let in more often than you, as if the steps were swapped. Test again, your own face first.";
  }
  return (
    "Too few frames of step 1 looked like a live person, and learning from them could teach the model to let photos " +
    "in. Test again with your own face in step 1, in more light."
  );
}

function compare(before, after) {
  const errors = (rates) => turnedAway(rates)[0] + letIn(rates)[0];
  if (letIn(after)[0]) return "The copy lets your photo in. Do not rely on it.";
  return errors(after) < errors(before) ? "The copy makes fewer errors here." : "The copy does no better here.";
}

function showAdapted({ before, after, elsewhere, model }, signal) {
  showErrors("before", before);
  showErrors("after", after);
  const costs = Object.entries(elsewhere).map(([name, rate]) => {
    const error = ERRORS[name] ?? `Attacks of the type “${name}” let in`;
    return element("li", `${error}: from ${percent(rate.before)} to ${percent(rate.after)}`);
  });
  byId("elsewhere").replaceChildren(...costs);
  write("outcome", compare(before, after));

  const text = atob(model);
  const address = URL.createObjectURL(new Blob([new Uint8Array(text.length).map((_, at) => text.charCodeAt(at))]));
  signal.addEventListener("abort", () => URL.revokeObjectURL(address));
  byId("download").href = address;
}
