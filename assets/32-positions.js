/* From pixels and keys to the values that a gesture sends. */
(function (lab) {
  const STOPS = 200;

  /* The unit of the last digit that a distance of `fine` can tell apart. Dates go by days, hours, minutes or seconds. */
  const stepFor = (fine, dated) => (dated ? [1, 1 / 24, 1 / 1440].find((unit) => unit <= 8 * fine) ?? 1 / 86400 : 10 ** Math.floor(Math.log10(fine)));

  lab.positions = {
    NUDGES: { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -1e4, End: 1e4 },

    /* The value `at` a pixel, as finely as `pixels` can tell, and strictly `inside` a range. */
    rounded(at, pixel, { pixels = 2, dated = false, inside: [low, high] = [-Infinity, Infinity] } = {}) {
      const step = stepFor(Math.abs(at(pixel + pixels) - at(pixel)), dated);
      const steps = Math.max(Math.floor(low / step + 1.000001), Math.min(Math.ceil(high / step - 1.000001), Math.round(at(pixel) / step)));
      return Number((steps * step).toPrecision(15));
    },

    /* Evenly along an extent, whatever its length. `valueAt` is also given the distance between two. */
    stops(extent, valueAt) {
      const gap = extent / STOPS;
      return [...new Set(Array.from({ length: STOPS + 1 }, (_, j) => valueAt(j * gap, gap)))].sort((p, q) => p - q);
    },
  };
})(window.knotlab);
