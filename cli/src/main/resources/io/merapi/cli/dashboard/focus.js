// Moves the focus and the scroll position between the overview and the view of a job, as loading a page would.

/** @type {string | undefined} */
let shownJob;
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
  // The browser could not scroll to the panel that the URL names, since the page was empty when it loaded.
  if (previous === undefined) document.getElementById(location.hash.slice(1))?.scrollIntoView();
  if (previous === undefined || job === previous) return;
  const links = job ? [] : [...(document.getElementById(overview.panel)?.querySelectorAll("a") ?? [])];
  const target = links.find((link) => link.getAttribute("href") === overview.link) ?? document.getElementById("content");
  target?.focus({ preventScroll: true });
  scrollTo(0, job ? 0 : overview.scroll);
}

// What is scrolled to, and the axis of a timeline, must stay clear of the header, whose height depends on the notes.
const header = /** @type {HTMLElement} */ (document.querySelector("header"));
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--header-height", `${header.offsetHeight}px`);
}).observe(header);
