// Scales, axes and lines, in pixels.

/** A function from [low, high] to [from, to], through `warp`, such as Math.log. */
function scale([low, high], [from, to], warp = (value) => value) {
  const reach = warp(high) - warp(low);
  return (value) => from + (to - from) * (reach ? (warp(value) - warp(low)) / reach : 0.5);
}

/** The least of 1, 2 or 5 times a power of ten that is at least `size`. */
function roundUp(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size * 0.9999);
}

/** Round values within [low, high], at most about `count`. */
function roundTicks([low, high], count, leastStep = 0) {
  if (!(high > low)) return [low];
  const step = Math.max(roundUp((high - low) / count), leastStep);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** Path data through points given as [x, y]. */
function through(points) {
  return points.map(([x, y], at) => `${at ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
}

const line = (points, attributes) => svg("path", { d: through(points), ...attributes });
const dot = ([cx, cy], r, attributes, ...more) => svg("circle", { cx, cy, r, ...attributes }, more);

function text([x, y], words, anchor = "start", attributes = {}) {
  return svg("text", { x, y, "text-anchor": anchor, ...attributes }, words);
}

/**
 * An element that holds a chart with two axes.
 *
 * An axis is {title, range, say, ticks?, warp?, step?}. marks(at) returns what is plotted, where
 * at(x, y) gives a point in pixels.
 */
function chart(description, x, y, marks) {
  const holder = html("div", { class: "canvas chart" });
  responsive(holder, (width, height) => {
    const [left, right, top, bottom] = [58, width - 14, 12, height - 40];
    const [toX, toY] = [
      scale(x.range, [left, right], x.warp),
      scale(y.range, [bottom, top], y.warp),
    ];
    const middle = (top + bottom) / 2;
    const axes = [
      (y.ticks ?? roundTicks(y.range, 5, y.step)).map((value) => [
        line(
          [
            [left, toY(value)],
            [right, toY(value)],
          ],
          { class: "grid" },
        ),
        text([left - 8, toY(value) + 4], y.say(value), "end"),
      ]),
      (x.ticks ?? roundTicks(x.range, (right - left) / 50, x.step)).map((value) =>
        text([toX(value), bottom + 17], x.say(value), "middle"),
      ),
      text([(left + right) / 2, height - 4], x.title, "middle"),
      text([11, middle], y.title, "middle", { transform: `rotate(-90 11 ${middle})` }),
    ];
    const plotted = marks((a, b) => [toX(a), toY(b)]);
    replace(holder, svg("svg", { role: "img", "aria-label": description }, axes, plotted));
  });
  return holder;
}
