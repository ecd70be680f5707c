// Numbers and times, in words.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** @type {[number, string][]} */
const UNITS = [[DAY, "d"], [HOUR, "h"], [MINUTE, "m"], [SECOND, "s"]];
const CLOCK = new Intl.DateTimeFormat("en", { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const CLOCK_WITH_SECONDS = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const DATE = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });

/**
 * A length of time in at most two units, as in 33s, 4m10s, 25m or 3d2h.
 *
 * @param {number} millis
 */
export function duration(millis) {
  const index = UNITS.findIndex(([size]) => millis >= size);
  if (index < 0) return "0s";
  const [size, unit] = UNITS[index];
  const [smallerSize, smallerUnit] = UNITS[index + 1] ?? [Infinity, ""];
  const whole = Math.floor(millis / size);
  const rest = Math.floor((millis % size) / smallerSize);
  return whole < 10 && rest ? `${whole}${unit}${rest}${smallerUnit}` : `${whole}${unit}`;
}

/**
 * The time of day in the browser's time zone, as in 14:05.
 *
 * @param {number} time
 */
export const clock = (time) => CLOCK.format(time);

/** @param {number} time */
export const date = (time) => DATE.format(time);

/**
 * A time to the second, with its date unless that is today's.
 *
 * @param {number} time
 * @param {number} now
 */
export function moment(time, now) {
  const today = new Date(time).toDateString() === new Date(now).toDateString();
  return `${today ? "" : `${date(time)} `}${CLOCK_WITH_SECONDS.format(time)}`;
}

/**
 * A CSS length.
 *
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(3)}%`;

/**
 * As in "1 job" and "2 jobs".
 *
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
