// Moves the focus and the scroll position between the overview and the view of a job, as loading a page would.

let shownJob = "";
let overview = { scroll: 0, panel: "", link: "" };

/**
 * The view of a job opens at its top. The overview comes back where it was left, with the focus on the same link.
 *
 * @param {string} job the job that is to be shown, or empty for the overview
 * @param {() => void} drawContent
 */
export function keepPlace(job, drawContent) {
  const previous = shownJob;
  shownJob = job;
  if (job && !previous) {
    const focused = document.activeElement;
    overview = { scroll: scrollY, panel: focused?.closest(".panel")?.id ?? "", link: focused?.getAttribute("href") ?? "" };
  }
  drawContent();
  if (job === previous) return;
  const links = job ? [] : [...(document.getElementById(overview.panel)?.querySelectorAll("a") ?? [])];
  const target = links.find((link) => link.getAttribute("href") === overview.link) ?? document.getElementById("content");
  target?.focus({ preventScroll: true });
  scrollTo(0, job ? 0 : overview.scroll);
}

// A link to a panel must not put the panel's title behind the header, whose height depends on the notes.
const header = /** @type {HTMLElement} */ (document.querySelector("header"));
new ResizeObserver(() => {
  document.documentElement.style.scrollPaddingTop = `${header.offsetHeight + 8}px`;
}).observe(header);
