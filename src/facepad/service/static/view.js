// Showing captures and results. Text reaches the page only as textContent, so it always stays text.

export const byId = (id) => document.getElementById(id);

const VERDICTS = { bona_fide: "Bona fide", attack: "Attack", undetermined: "Undetermined" };
const ATTACKS = {
  print: "This looks like a print.",
  replay: "This looks like a replay on a screen.",
  mask: "This looks like a mask.",
};

export function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// Writing the same words again would make a screen reader repeat them for every frame.
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function showError(message) {
  write("error", message);
  byId("error").hidden = !message;
}

// Shows one of the page's three cards: "result", "guide" or "report".
export function showCard(id) {
  for (const card of ["result", "guide", "report"]) byId(card).hidden = card !== id;
}

// Clears the last result away, so that it can never be taken for that of the next capture.
export function showWaiting(subject, title, advice = "") {
  write("subject", subject);
  write("verdict", title);
  write("advice", advice);
  delete byId("result").dataset.verdict;
  for (const id of ["scores", "box", "evidence", "snapshot"]) byId(id).hidden = true;
}

export function showPlaceholder(text = "Drop a picture or a video here, or paste one.") {
  write("placeholder", text);
  byId("placeholder").hidden = false;
  byId("frame").hidden = true;
}

const sizeOf = (media) => [media.naturalWidth ?? media.videoWidth, media.naturalHeight ?? media.videoHeight];

export function showMedia(media) {
  const [width, height] = sizeOf(media);
  for (const id of ["picture", "clip", "webcam"]) byId(id).hidden = id !== media.id;
  byId("frame").style.setProperty("--aspect", width / height);
  byId("frame").classList.toggle("mirrored", media.id === "webcam");
  byId("frame").hidden = false;
  byId("placeholder").hidden = true;
}

// Shows a file if the browser can, and then resolves to its element.
export async function showFile(file, signal) {
  showPlaceholder("");
  const media = byId(file.type.startsWith("video/") ? "clip" : "picture");
  const address = URL.createObjectURL(file);
  signal.addEventListener("abort", () => {
    byId("clip").pause();
    URL.revokeObjectURL(address);
  });
  const loaded = await new Promise((resolve) => {
    media.onload = media.onloadeddata = () => resolve(sizeOf(media)[0] > 0);
    media.onerror = () => resolve(false);
    media.src = address;
  });
  signal.throwIfAborted();
  if (loaded) showMedia(media);
  else showPlaceholder("This browser cannot show the file.");
  return loaded ? media : null;
}

export function showBox(box, verdict, media) {
  byId("box").hidden = !box;
  if (!box) return;
  const size = sizeOf(media);
  const [left, top, width, height] = box.map((value, index) => `${(100 * value) / size[index % 2]}%`);
  Object.assign(byId("box").style, { left, top, width, height });
  byId("box").dataset.verdict = verdict;
}

// Shows a video's best frame, and from then on the box of whichever judged frame is nearest to where it plays.
export function followClip(result, signal) {
  const clip = byId("clip");
  const { frames = [] } = result;
  const draw = () => {
    const distance = (frame) => Math.abs(frame.time - clip.currentTime);
    const nearest = frames.reduce((best, frame) => (distance(frame) < distance(best) ? frame : best), frames[0]);
    // A service that gives verdicts only tells of one box, which cannot follow the face.
    const box = nearest ? nearest.box : clip.currentTime === 0 && result.box;
    // A frame that passes by itself must not look accepted in a video that is not.
    showBox(box, nearest?.verdict === "attack" ? "attack" : result.verdict, clip);
  };
  clip.addEventListener("timeupdate", draw, { signal });
  const first = frames.find(({ frame }) => frame === result.best_frame) ?? frames.find(({ box }) => box);
  clip.currentTime = first?.time ?? 0;
  draw();
}

export function showResult(result) {
  byId("result").dataset.verdict = result.verdict;
  const isLive = "attempt" in result;
  write("verdict", isLive && result.reason === "too_few_frames" ? "Checking…" : VERDICTS[result.verdict]);
  const retry = isLive && result.verdict === "attack" ? " To try again, leave the picture for two seconds." : "";
  write("advice", result.advice ?? describe(result) + retry);
  byId("scores").hidden = typeof result.score !== "number";
  if (!byId("scores").hidden) showScores(result);
}

function describe({ verdict, attack_type: type }) {
  if (verdict === "bona_fide") return "This looks like a live person.";
  if (!type || type === "unknown") return "This does not look like a live person.";
  return ATTACKS[type] ?? `This looks like an attack of the type “${type}”.`;
}

function showScores({ score, threshold, attack_scores: branches, frames = [], skipped_frames: skipped }) {
  const figures = [
    ["Score", score.toFixed(3)],
    ["Accepted from", threshold.toFixed(3)],
    ...Object.entries(branches).map(([family, value]) => [`Score of the ${family} branch`, value.toFixed(3)]),
  ];
  if (frames.length) figures.push(["Frames scored", `${frames.length - skipped} of ${frames.length}`]);
  byId("figures").replaceChildren(...figures.flatMap(([name, value]) => [element("dt", name), element("dd", value)]));
  byId("timeline").replaceChildren(
    ...frames.map((frame) => {
      const mark = element("span");
      mark.dataset.verdict = frame.verdict;
      mark.title = `Frame ${frame.frame}: ${frame.advice ?? VERDICTS[frame.verdict]}`;
      return mark;
    }),
  );
}

// The explanation is a row of square panels. Shown one by one, they wrap on a narrow screen.
export async function showExplanation(address, signal) {
  const row = Object.assign(new Image(), { src: address });
  await row.decode();
  signal.throwIfAborted();
  const count = Math.round(row.width / row.height);
  const panels = Array.from({ length: count }, (_, index) => {
    const panel = row.cloneNode();
    panel.alt = index ? `Map ${index} of the evidence, drawn over the face` : "The face that was judged";
    panel.style.objectPosition = `${(100 * index) / (count - 1)}%`;
    return panel;
  });
  byId("panels").replaceChildren(...panels);
  byId("evidence").hidden = false;
}
