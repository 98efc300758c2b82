// Reads points, each written as on the command line of `witness-opt run`.

#include "Points.h"
#include "witness/IR/FunctionType.h"
#include "witness/Link/Names.h"
#include "witness/Report/Selection.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

namespace {
class PointsParser {
public:
  PointsParser(StringRef text, Location start,
               ArrayRef<Provided<Witness>> witnesses, Interpreter &interpreter,
               Diagnostics &diagnostics)
      : context(interpreter.program.context), begin(text.data()), start(start),
        witnesses(witnesses), interpreter(interpreter),
        diagnostics(diagnostics) {}

  void parseLine(StringRef line);

  GivenPoints points;

private:
  Diagnostic &reportAt(StringRef place, const llvm::Twine &message) {
    return diagnostics.report(Diag::BadPoint,
                              Location(start.index + (place.data() - begin)),
                              message.str());
  }
  std::optional<std::string> parseWord(StringRef &rest);
  const Provided<Witness> *findWitness(StringRef place, StringRef name);
  absl::Status checkArguments(const Provided<Witness> &witness,
                              ArrayRef<std::string> words);

  Context &context;
  const char *begin;
  Location start;
  ArrayRef<Provided<Witness>> witnesses;
  Interpreter &interpreter;
  Diagnostics &diagnostics;
};
} // namespace

static bool hasWord(StringRef rest) { return !rest.empty() && rest[0] != '#'; }

// word ::= (character | '"' text '"' | "'" text "'")+
std::optional<std::string> PointsParser::parseWord(StringRef &rest) {
  std::string word;
  while (!rest.empty() && !llvm::isSpace(rest[0])) {
    bool isQuoted = rest[0] == '\'' || rest[0] == '"';
    size_t last = isQuoted ? rest.find(rest[0], 1) : 0;
    if (last == StringRef::npos) {
      reportAt(rest, "this quote is not closed");
      return std::nullopt;
    }
    word += isQuoted ? rest.slice(1, last) : rest.take_front();
    rest = rest.drop_front(last + 1);
  }
  rest = rest.ltrim();
  return word;
}

const Provided<Witness> *PointsParser::findWitness(StringRef place,
                                                   StringRef name) {
  SmallVector<NameId> originals = matchOriginals(context, witnesses, name);
  if (originals.size() == 1)
    return llvm::find_if(witnesses, [&](const Provided<Witness> &witness) {
      return witness->original.name == originals[0];
    });
  if (originals.empty()) {
    reportAt(place, "no function called '" + name + "' has a witness to check");
    return nullptr;
  }
  Diagnostic &error =
      reportAt(place, "several functions are called '" + name + "'");
  DistinctNames names(context, originals);
  constexpr size_t shown = 8;
  for (NameId original : ArrayRef(originals).take_front(shown))
    error.note({}, "write '{0}' for one of them", names[original]);
  return nullptr;
}

/// Where the function's types cannot be told, it is for the check to say why.
absl::Status PointsParser::checkArguments(const Provided<Witness> &witness,
                                          ArrayRef<std::string> words) {
  absl::StatusOr<SmallVector<TypeId>> types =
      interpreter.chooseArguments({signatureOf(context, witness->original.type),
                                   witness->configuration.signature},
                                  witness.module);
  absl::StatusOr<Callable> original =
      types.ok() ? interpreter.findOriginal(witness, *types) : types.status();
  if (!original.ok())
    return absl::OkStatus();
  SmallVector<const TypeInfo *> parameters;
  for (const Convention::Entry &parameter : original->convention().parameters)
    parameters.push_back(parameter.type);
  return parseValues(context, words, parameters).status();
}

// line ::= (word word*)? ('#' comment)?
void PointsParser::parseLine(StringRef line) {
  line = line.trim();
  StringRef rest = line;
  std::optional<std::string> name =
      hasWord(rest) ? parseWord(rest) : std::nullopt;
  const Provided<Witness> *witness = name ? findWitness(line, *name) : nullptr;
  if (!witness)
    return;
  StringRef arguments = rest;
  std::vector<std::string> words;
  while (hasWord(rest)) {
    std::optional<std::string> word = parseWord(rest);
    if (!word)
      return;
    words.push_back(std::move(*word));
  }
  if (absl::Status status = checkArguments(*witness, words); !status.ok())
    reportAt(arguments, messageOf(status));
  else
    points[witness->item.original.name].push_back(llvm::join(words, " "));
}

GivenPoints witness::parsePoints(StringRef text, Location start,
                                 ArrayRef<Provided<Witness>> witnesses,
                                 Interpreter &interpreter,
                                 Diagnostics &diagnostics) {
  PointsParser parser(text, start, witnesses, interpreter, diagnostics);
  text.consume_front("\xEF\xBB\xBF");
  for (StringRef line : llvm::split(text, '\n'))
    if (!diagnostics.isFull())
      parser.parseLine(line);
  return std::move(parser.points);
}
