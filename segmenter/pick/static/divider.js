// The line between the page and the table, which can be dragged, or moved with the arrow keys.

import { byId } from "./dom.js";

const divider = byId("divider");
const main = divider.parentElement;

function split(percent) {
  divider.ariaValueNow = Math.round(Math.min(Math.max(percent, divider.ariaValueMin), divider.ariaValueMax));
  main.style.setProperty("--split", `${divider.ariaValueNow}%`);
}

divider.addEventListener("pointerdown", (event) => {
  event.preventDefault();
  divider.setPointerCapture(event.pointerId);
  main.classList.add("dragged");
});
divider.addEventListener("lostpointercapture", () => main.classList.remove("dragged"));
divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
  if (divider.hasPointerCapture(pointerId)) split((100 * clientX) / innerWidth);
});
divider.addEventListener("keydown", ({ key }) => {
  split(Number(divider.ariaValueNow) + ({ ArrowLeft: -4, ArrowRight: 4 }[key] ?? 0));
});
