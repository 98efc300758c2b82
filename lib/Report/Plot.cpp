// Draws the true and the claimed slope around a fault.

#include "Xml.h"
#include "witness/Report/Formats.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Format.h"

#include <cmath>

using namespace witness;
using Slopes = GradientFault::Slopes;

namespace {
constexpr int plotWidth = 800, plotHeight = 480;
constexpr int plotLeft = 130, plotRight = 770, plotTop = 116, plotBottom = 420;

/// Maps a range of numbers to one of pixels.
class Axis {
public:
  /// Takes in the finite `numbers`, of which there must be one.
  Axis(ArrayRef<double> numbers, int from, int to);

  double operator()(double number) const {
    return from + (to - from) * (number / unit - low) / (high - low);
  }
  /// A few round numbers, each with its label.
  SmallVector<std::pair<double, std::string>> ticks() const;

private:
  int from, to;
  /// `low` and `high` count in this power of ten, so that nothing overflows.
  double unit = 1, low = HUGE_VAL, high = -HUGE_VAL;
};

struct Series {
  StringRef label, colour, dashes;
  double Slopes::*slope;
};

/// The claimed slope is dashed and on top, so both show where they agree.
constexpr Series plottedSeries[] = {
    {"true slope", "#0072b2", "none", &Slopes::expected},
    {"claimed by the derivative", "#d55e00", "7 5", &Slopes::computed}};
} // namespace

Axis::Axis(ArrayRef<double> numbers, int from, int to) : from(from), to(to) {
  for (double number : numbers)
    if (std::isfinite(number))
      low = std::min(low, number), high = std::max(high, number);
  assert(low <= high && "no number is finite");
  if (double size = std::max(-low, high); size > 1e-300)
    unit = std::pow(10, std::floor(std::log10(size)));
  low /= unit;
  high /= unit;
  // A constant's rounding errors are not worth the whole height.
  double margin = high - low > 1e-11 ? (high - low) / 20 : 1;
  low -= margin;
  high += margin;
}

SmallVector<std::pair<double, std::string>> Axis::ticks() const {
  double least = (high - low) / 7,
         decade = std::pow(10, std::floor(std::log10(least))),
         step = 10 * decade;
  for (double multiple : {5, 2, 1})
    if (multiple * decade >= least)
      step = multiple * decade;
  // Enough to tell neighbours apart, which differ by `step` in at most 10.
  int digits = std::max(6, 2 - int(std::floor(std::log10(step))));
  SmallVector<std::pair<double, std::string>> ticks;
  for (auto n = int64_t(std::ceil(low / step)); n * step <= high; ++n)
    if (double number = n * step * unit; std::isfinite(number))
      ticks.emplace_back(
          number, llvm::formatv("{0}", llvm::format("%.*g", digits, number)));
  return ticks;
}

/// Cuts between characters, to at most `size` bytes.
static StringRef truncateUTF8(StringRef text, size_t size) {
  while (size && size < text.size() && (uint8_t(text[size]) & 0xC0) == 0x80)
    --size;
  return text.take_front(size);
}

static void drawText(raw_ostream &os, double x, double y, StringRef text,
                     StringRef style = "", size_t maxSize = 110) {
  StringRef shown = truncateUTF8(text, maxSize);
  os << llvm::formatv(R"(<text x="{0:f1}" y="{1:f1}" {2}>{3}{4}</text>)", x, y,
                      style, escapeXml(shown), shown == text ? "" : "…")
     << '\n';
}

static void drawPath(raw_ostream &os, const llvm::Twine &path, StringRef colour,
                     double width = 1, StringRef dashes = "none") {
  os << llvm::formatv(R"(<path d="{0}" fill="none" stroke="{1}" )"
                      R"(stroke-width="{2:f1}" stroke-dasharray="{3}"/>)",
                      path.str(), colour, width, dashes)
     << '\n';
}

/// Leaves a gap where there is no slope. A point between two gaps is a dot.
static void drawSeries(raw_ostream &os, ArrayRef<Slopes> curve,
                       const Series &series, const Axis &x, const Axis &y) {
  auto isDrawn = [&](size_t index) {
    return index < curve.size() && std::isfinite(curve[index].x) &&
           std::isfinite(curve[index].*series.slope);
  };
  std::string path;
  for (auto [index, point] : llvm::enumerate(curve)) {
    if (!isDrawn(index))
      continue;
    bool continues = index && isDrawn(index - 1);
    double across = x(point.x), down = y(point.*series.slope);
    path +=
        llvm::formatv("{0}{1:f1} {2:f1}", continues ? "L" : "M", across, down);
    if (!continues && !isDrawn(index + 1))
      os << llvm::formatv(
                R"(<circle cx="{0:f1}" cy="{1:f1}" r="3" fill="{2}"/>)", across,
                down, series.colour)
         << '\n';
  }
  drawPath(os, path, series.colour, 2.5, series.dashes);
}

static void drawChart(const Finding &failure, raw_ostream &os) {
  const GradientFault &fault = *failure.check.fault;
  constexpr StringRef centred = R"(text-anchor="middle")", grid = "#e2e2e2";
  SmallVector<double> xs = {fault.faultX}, ys;
  for (const Slopes &point : fault.curve)
    for (const Series &series : plottedSeries)
      if (std::isfinite(point.x) && std::isfinite(point.*series.slope)) {
        xs.push_back(point.x);
        ys.push_back(point.*series.slope);
      }
  if (ys.empty())
    return drawText(os, plotWidth / 2.0, plotHeight / 2.0,
                    "There are no slopes to draw around this point.", centred);

  Axis x(xs, plotLeft, plotRight), y(ys, plotBottom, plotTop);
  auto vertical = [&](double at) {
    return llvm::formatv("M{0:f1} {1}V{2}", x(at), plotTop, plotBottom).str();
  };
  for (const auto &[number, label] : x.ticks()) {
    drawPath(os, vertical(number), grid);
    drawText(os, x(number), plotBottom + 18, label, centred);
  }
  for (const auto &[number, label] : y.ticks()) {
    drawPath(os,
             llvm::formatv("M{0} {1:f1}H{2}", plotLeft, y(number), plotRight),
             number == 0 ? "#999" : grid);
    drawText(os, plotLeft - 8, y(number) + 4, label, R"(text-anchor="end")");
  }
  drawText(os, (plotLeft + plotRight) / 2.0, plotBottom + 42,
           failure.parameter.empty() ? "the first number of the arguments"
                                     : failure.parameter,
           centred, 80);
  if (std::isfinite(fault.faultX)) {
    drawPath(os, vertical(fault.faultX), "#555", 1, "2 3");
    drawText(os, x(fault.faultX), plotTop - 6, "fails here", centred);
  }
  for (auto [index, series] : llvm::enumerate(plottedSeries)) {
    int left = plotLeft + 140 * index, level = plotTop - 34;
    drawPath(os, llvm::formatv("M{0} {1}h31", left, level), series.colour, 2.5,
             series.dashes);
    drawText(os, left + 38, level + 4, series.label);
    drawSeries(os, fault.curve, series, x, y);
  }
}

void witness::writePlot(const Finding &failure, raw_ostream &os) {
  os << llvm::formatv(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
      R"(viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="12" )"
      R"(fill="#222">)"
      "\n<title>{2}</title>\n<desc>{3}</desc>\n"
      R"(<rect width="{0}" height="{1}" fill="white"/>)"
      "\n",
      plotWidth, plotHeight, escapeXml(failure.title),
      escapeXml(failure.message));
  drawText(os, 24, 30, failure.title, R"(font-size="16" font-weight="bold")",
           72);
  drawText(os, 24, 52, failure.message);
  drawChart(failure, os);
  os << "</svg>\n";
}

std::vector<std::string> witness::namePlots(ArrayRef<Finding> findings) {
  constexpr size_t maxStemSize = 100;
  std::vector<std::string> names(findings.size());
  llvm::StringSet<> taken;
  for (auto [name, finding] : llvm::zip(names, findings)) {
    if (!finding.check.fault)
      continue;
    std::string stem;
    for (char c : makePrintable(finding.title))
      if (llvm::isAlnum(c) || !llvm::isASCII(c))
        stem += c;
      else if (!stem.empty() && stem.back() != '-')
        stem += '-';
    stem = truncateUTF8(stem, maxStemSize).rtrim('-').str();
    name = stem + ".svg";
    for (unsigned n = 2; !taken.insert(StringRef(name).lower()).second; ++n)
      name = stem + "-" + std::to_string(n) + ".svg";
  }
  return names;
}
