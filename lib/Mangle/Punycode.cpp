// Swift's variant of Punycode. The delimiter is `_`, the digits are a-z and
// A-J, and ASCII that cannot stand in a symbol is moved to U+D800.

#include "Punycode.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/ConvertUTF.h"

#include <algorithm>

namespace witness::mangle {

constexpr llvm::StringLiteral digits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJ";
constexpr uint64_t base = 36, minThreshold = 1, maxThreshold = 26;
constexpr uint64_t initialBias = 72, firstExtended = 128;
constexpr uint32_t movedAscii = 0xD800, lastCodePoint = 0x10FFFF;

static uint64_t getThreshold(uint64_t k, uint64_t bias) {
  return std::clamp(k > bias ? k - bias : 0, minThreshold, maxThreshold);
}

/// Section 6.1 of the RFC.
static uint64_t adaptBias(uint64_t delta, uint64_t pointCount, bool isFirst) {
  constexpr uint64_t damp = 700, skew = 38;
  delta /= isFirst ? damp : 2;
  delta += delta / pointCount;
  uint64_t k = 0;
  for (; delta > (base - minThreshold) * maxThreshold / 2; k += base)
    delta /= base - minThreshold;
  return k + base * delta / (delta + skew);
}

static std::optional<uint64_t> takeDelta(llvm::StringRef &text, uint64_t bias) {
  uint64_t delta = 0, weight = 1;
  for (uint64_t k = base; !text.empty() && weight <= UINT32_MAX; k += base) {
    size_t digit = digits.find(text.front());
    if (digit == llvm::StringRef::npos)
      break;
    text = text.drop_front();
    delta += digit * weight;
    uint64_t threshold = getThreshold(k, bias);
    if (digit < threshold)
      return delta;
    weight *= base - threshold;
  }
  return std::nullopt;
}

static void appendDelta(std::string &text, uint64_t delta, uint64_t bias) {
  for (uint64_t k = base;; k += base) {
    uint64_t threshold = getThreshold(k, bias);
    if (delta < threshold)
      break;
    text += digits[threshold + (delta - threshold) % (base - threshold)];
    delta = (delta - threshold) / (base - threshold);
  }
  text += digits[delta];
}

std::optional<std::string> decodePunycode(llvm::StringRef encoded) {
  if (encoded.size() > maxPunycodeLength)
    return std::nullopt;
  llvm::SmallVector<uint32_t, 64> points;
  if (size_t end = encoded.rfind('_'); end != llvm::StringRef::npos) {
    points.append(encoded.bytes_begin(), encoded.bytes_begin() + end);
    encoded = encoded.drop_front(end + 1);
  }

  uint64_t point = firstExtended, position = 0, bias = initialBias;
  while (!encoded.empty()) {
    std::optional<uint64_t> delta = takeDelta(encoded, bias);
    if (!delta)
      return std::nullopt;
    size_t count = points.size() + 1;
    bias = adaptBias(*delta, count, position == 0);
    position += *delta;
    point += position / count;
    position %= count;
    if (point > lastCodePoint)
      return std::nullopt;
    points.insert(points.begin() + position++, point);
  }

  std::string name;
  for (uint32_t c : points) {
    if (c >= movedAscii && c < movedAscii + firstExtended)
      c -= movedAscii;
    char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
    char *end = bytes;
    if (!llvm::ConvertCodePointToUTF8(c, end))
      return std::nullopt;
    name.append(bytes, end);
  }
  return name;
}

std::optional<std::string> encodePunycode(llvm::StringRef name) {
  if (name.size() > maxPunycodeLength)
    return std::nullopt;
  std::string encoded;
  llvm::SmallVector<uint32_t, 64> points;
  for (const llvm::UTF8 *next = name.bytes_begin(); next != name.bytes_end();) {
    llvm::UTF32 c = 0;
    if (llvm::convertUTF8Sequence(&next, name.bytes_end(), &c,
                                  llvm::strictConversion) != llvm::conversionOK)
      return std::nullopt;
    if (c < firstExtended && isSymbolCharacter(char(c)))
      encoded += char(c);
    else if (c < firstExtended)
      c += movedAscii;
    points.push_back(c);
  }

  size_t basicCount = encoded.size(), done = basicCount;
  if (basicCount)
    encoded += '_';
  uint64_t point = firstExtended, delta = 0, bias = initialBias;
  for (; done < points.size(); ++delta, ++point) {
    uint64_t smallest = UINT32_MAX;
    for (uint64_t c : points)
      if (c >= point)
        smallest = std::min(smallest, c);
    delta += (smallest - point) * (done + 1);
    point = smallest;
    for (uint64_t c : points) {
      delta += c < point;
      if (c != point)
        continue;
      appendDelta(encoded, delta, bias);
      bias = adaptBias(delta, done + 1, done == basicCount);
      delta = 0;
      ++done;
    }
  }
  return encoded;
}

} // namespace witness::mangle
