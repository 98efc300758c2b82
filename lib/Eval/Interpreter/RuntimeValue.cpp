// Values as text.

#include "witness/Eval/RuntimeValue.h"
#include "../Numbers/FloatFormats.h"
#include "witness/Eval/Limits.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

using namespace witness;
using Form = RuntimeValue::Kind;

const TypeInfo &witness::typeOfElement(const TypeInfo &type,
                                       const RuntimeValue &value,
                                       size_t position) {
  return type.isList()
             ? *type.element
             : *type.members[type.isEnum() ? value.index : position].type;
}

static auto orderOfKey(const RuntimeValue &key) {
  // Equal floats must be one key, and a NaN must have a place.
  if (key.kind == Form::Scalar && key.scalar.type.isFloat)
    return std::isnan(key.scalar.asReal())
               ? std::pair(HUGE_VAL, uint64_t(1))
               : std::pair(key.scalar.asReal(), uint64_t(0));
  return key.kind == Form::Scalar
             ? std::pair(numberOf(key.scalar), key.scalar.bits)
             : std::pair(0.0, uint64_t(key.index));
}

const RuntimeValue *RuntimeValue::find(const RuntimeValue &key) const {
  auto found = std::ranges::lower_bound(keys, orderOfKey(key), {}, orderOfKey);
  return found != keys.end() && orderOfKey(*found) == orderOfKey(key)
             ? &elements[found - keys.begin()]
             : nullptr;
}

void RuntimeValue::insert(RuntimeValue key, RuntimeValue element) {
  ptrdiff_t position =
      std::ranges::lower_bound(keys, orderOfKey(key), {}, orderOfKey) -
      keys.begin();
  if (!find(key)) {
    keys.insert(keys.begin() + position, std::move(key));
    elements.emplace(elements.begin() + position);
  }
  elements[position] = std::move(element);
}

std::string witness::spell(Scalar number, bool isSigned) {
  if (number.type.width == 1)
    return number.bits ? "true" : "false";
  if (!number.type.isFloat)
    return llvm::toString(number.asBits(), 10, isSigned);
  bool isExtended = number.type == float80 && hostHasFloat80;
  long double value = isExtended ? toHostFloat80(number) : number.asReal();
  if (std::isnan(value))
    return "nan";
  // As Swift prints them.
  long double size = std::abs(value), greatestWhole = number.type.width <= 32
                                                          ? 0x1p24
                                                      : isExtended ? 0x1p64
                                                                   : 0x1p53;
  std::chars_format format =
      size == 0 || (size >= 1e-4 && size <= greatestWhole)
          ? std::chars_format::fixed
          : std::chars_format::scientific;
  std::array<char, 64> buffer{};
  auto write = [&](auto exact) {
    return std::to_chars(buffer.begin(), buffer.end(), exact, format).ptr;
  };
  char *end = number.type.width <= 32 ? write(float(value))
              : isExtended            ? write(value)
                                      : write(double(value));
  std::string text(buffer.begin(), end);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

static bool isEmptyTuple(const TypeInfo &type) {
  return type.is(TypeClass::Tuple) && type.members.empty();
}

static void append(const RuntimeValue &value, const TypeInfo &type,
                   std::string &out) {
  if (value.kind == Form::Scalar) {
    out += spell(value.scalar, type.isSigned);
  } else if (value.kind == Form::Case) {
    const MemberInfo &member = type.members[value.index];
    bool isOptional = type.is(TypeClass::Optional);
    bool isBare = isOptional || member.type->is(TypeClass::Tuple);
    out += isOptional ? (value.index ? "" : "nil") : "." + member.name.str();
    if (isEmptyTuple(*member.type) && !(isOptional && value.index))
      return;
    out += isBare ? "" : "(";
    append(value.elements[0], *member.type, out);
    out += isBare ? "" : ")";
  } else if (value.kind == Form::List) {
    out += type.isList() ? '[' : '(';
    for (auto [index, element] : llvm::enumerate(value.elements)) {
      out += index ? ", " : "";
      if (type.isRecord() && !type.members[index].name.empty())
        out += type.members[index].name.str() + ": ";
      if (type.key) {
        append(value.keys[index], *type.key, out);
        out += ": ";
      }
      append(element, typeOfElement(type, value, index), out);
    }
    out += type.key && value.keys.empty() ? ":" : "";
    out += type.isList() ? ']' : ')';
  } else if (value.kind == Form::Sample) {
    out += "f" + std::to_string(value.index);
  } else {
    out += value.kind == Form::Closure ? "<closure>" : "_";
  }
}

std::string witness::spell(const RuntimeValue &value, const TypeInfo &type) {
  std::string text;
  append(value, type, text);
  return text;
}

namespace {
/// Commas, and the ends of words, only separate.
class ValueParser {
public:
  ValueParser(const Context &context, StringRef text)
      : context(context), rest(text) {}

  RuntimeValue parse(const TypeInfo &type, unsigned depth = 0);
  bool atEnd() { return skip(), rest.empty(); }
  /// Keeps the first complaint.
  RuntimeValue expected(const std::string &what);

  absl::Status status;

private:
  void skip() { rest = rest.ltrim(" \t\n,"); }
  bool consume(StringRef token) { return skip(), rest.consume_front(token); }
  StringRef peekWord() {
    return skip(), rest.take_front(rest.find_first_of(" \t\n,()[]:"));
  }
  RuntimeValue parseScalar(const TypeInfo &type);
  RuntimeValue parseCase(const TypeInfo &type, unsigned depth);
  RuntimeValue parseList(const TypeInfo &type, unsigned depth);
  RuntimeValue parseDictionary(const TypeInfo &type, unsigned depth);
  RuntimeValue expectedValue(const TypeInfo &type) {
    return expected("a value of type '" +
                    (type.type ? spell(context, type.type) : "?") + "'");
  }

  const Context &context;
  StringRef rest;
};
} // namespace

RuntimeValue ValueParser::expected(const std::string &what) {
  constexpr size_t shown = 24;
  if (status.ok())
    status = absl::InvalidArgumentError(
        "expected " + what + ", but found " +
        (atEnd() ? "no more arguments"
                 : "'" + rest.take_front(shown).split(' ').first.str() + "'"));
  return {};
}

RuntimeValue ValueParser::parseScalar(const TypeInfo &type) {
  StringRef word = peekWord();
  std::optional<Scalar> number;
  double real = 0;
  if (type.is(TypeClass::Bool)) {
    if (word == "true" || word == "false")
      number = Scalar::boolean(word == "true");
  } else if (type.is(TypeClass::Real)) {
    // Going through `double` would round twice.
    if (float single = 0; type.scalar.width == 32 && !word.empty() &&
                          llvm::to_float(word, single))
      number = Scalar::real(type.scalar, single);
    else if (long double extended = 0; type.scalar == float80 &&
                                       hostHasFloat80 && !word.empty() &&
                                       llvm::to_float(word, extended))
      number = fromHostFloat80(extended);
    else if (!word.empty() && llvm::to_float(word, real))
      number = Scalar::real(type.scalar, real);
  } else {
    StringRef digits = word;
    bool isNegative = type.isSigned && digits.consume_front("-");
    constexpr unsigned maxDigits = 64, width = 256;
    if (llvm::APInt integer;
        digits.size() <= maxDigits && !digits.getAsInteger(10, integer)) {
      integer = integer.zextOrTrunc(width);
      if (isNegative)
        integer.negate();
      if (type.isSigned ? integer.isSignedIntN(type.scalar.width)
                        : integer.isIntN(type.scalar.width))
        number = Scalar::ofBits(type.scalar, integer.trunc(type.scalar.width));
    }
  }
  if (!number)
    return expectedValue(type);
  consume(word);
  return RuntimeValue::of(*number);
}

RuntimeValue ValueParser::parseCase(const TypeInfo &type, unsigned depth) {
  if (type.is(TypeClass::Optional))
    return consume("nil")
               ? RuntimeValue::enumCase(0, RuntimeValue::list({}))
               : RuntimeValue::enumCase(1, parse(*type.element, depth));
  StringRef word = peekWord();
  for (auto [index, member] : llvm::enumerate(type.members)) {
    if (word.ltrim('.') != member.name)
      continue;
    consume(word);
    if (isEmptyTuple(*member.type))
      return RuntimeValue::enumCase(index, RuntimeValue::list({}));
    bool isWrapped = !member.type->is(TypeClass::Tuple) && consume("(");
    RuntimeValue payload = parse(*member.type, depth);
    if (isWrapped && !consume(")"))
      return expected("')'");
    return RuntimeValue::enumCase(index, std::move(payload));
  }
  return expectedValue(type);
}

RuntimeValue ValueParser::parseList(const TypeInfo &type, unsigned depth) {
  RuntimeValue list = RuntimeValue::list({});
  bool isBracketed = consume(type.isList() ? "[" : "(");
  StringRef closer = type.isList() ? "]" : ")";
  if (type.isArray()) {
    if (!isBracketed)
      return expectedValue(type);
    while (status.ok() && !consume(closer)) {
      size_t before = rest.size();
      list.elements.push_back(parse(*type.element, depth));
      if (rest.size() == before)
        return expected("']'");
    }
    return list;
  }
  size_t count = type.isList() ? type.lanes : type.members.size();
  for (size_t index = 0; index < count && status.ok(); ++index) {
    if (type.isRecord())
      consume(type.members[index].name.str() + ":");
    list.elements.push_back(parse(typeOfElement(type, list, index), depth));
  }
  return isBracketed && !consume(closer) ? expected("'" + closer.str() + "'")
                                         : list;
}

// dictionary ::= '[' (':' | (key ':' value)*) ']'
RuntimeValue ValueParser::parseDictionary(const TypeInfo &type,
                                          unsigned depth) {
  RuntimeValue dictionary = RuntimeValue::list({});
  if (!consume("["))
    return expectedValue(type);
  if (consume(":"))
    return consume("]") ? dictionary : expected("']'");
  while (status.ok() && !consume("]")) {
    RuntimeValue key = parse(*type.key, depth);
    if (!consume(":"))
      return expected("':'");
    dictionary.insert(std::move(key), parse(*type.element, depth));
  }
  return dictionary;
}

RuntimeValue ValueParser::parse(const TypeInfo &type, unsigned depth) {
  if (depth > limits::valueDepth)
    return expected("a value that is nested less deeply");
  if (type.isScalar())
    return parseScalar(type);
  if (type.isEnum())
    return parseCase(type, depth + 1);
  if (type.key)
    return parseDictionary(type, depth + 1);
  if (type.isRecord() || type.isList())
    return parseList(type, depth + 1);
  if (uint32_t index = 0;
      type.is(TypeClass::Function) && peekWord().starts_with("f") &&
      !peekWord().drop_front().getAsInteger(10, index) && consume(peekWord()))
    return {Form::Sample, index};
  if ((!type.is(TypeClass::Metatype) || depth) && !consume("_"))
    return expected("'_' for what is no number");
  return {};
}

absl::StatusOr<RuntimeValues>
witness::parseValues(const Context &context, ArrayRef<std::string> words,
                     ArrayRef<const TypeInfo *> types) {
  std::string text = llvm::join(words, " ");
  ValueParser parser(context, text);
  RuntimeValues values;
  for (const TypeInfo *type : types)
    values.push_back(parser.parse(*type));
  if (!parser.atEnd())
    parser.expected("no more arguments");
  if (!parser.status.ok())
    return parser.status;
  return values;
}
