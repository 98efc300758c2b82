// Mangles a generic signature as the continuation of another name.

#include "SignatureWriter.h"

#include "Describer.h"
#include "Punycode.h"
#include "StandardTypes.h"
#include "Words.h"

#include "llvm/ADT/STLExtras.h"

#include <variant>

using llvm::StringRef;

namespace witness::mangle {
namespace {

using Kind = SymbolType::Kind;
using RequirementKind = SymbolRequirement::Kind;

/// What a back-reference stands for: an identifier, a type, or something that
/// no key can mention and that only takes up a number.
using Referent = std::variant<std::monostate, std::string, SymbolType>;

/// The spellings of an operator for each form that its subject can take.
struct SubjectSpellings {
  StringRef parameter, member, path, reference;
};

class SignatureWriter {
public:
  SignatureWriter(std::vector<Referent> referents,
                  llvm::ArrayRef<StringRef> words, std::string &out)
      : referents(std::move(referents)), words(words.begin(), words.end()),
        out(out) {}

  void writeSignature(const SymbolSignature &signature);
  void writeType(const SymbolType &type);

private:
  void writeRequirement(const SymbolRequirement &requirement);
  void writeSubject(const SymbolType &subject, SubjectSpellings spellings);
  void writeTuple(const SymbolType &tuple);
  const SymbolType &writeMemberNames(const SymbolType &member);
  void writeNominal(const SymbolType &type);
  void writeContextAndName(const SymbolType &type);
  void writeArguments(const SymbolType &type);
  void writeModule(const std::string &name);
  void writeIdentifier(const std::string &name);
  void writeWithWords(StringRef name);
  void writeLiteral(StringRef text);
  void writeIndex(size_t value);
  void writePosition(const SymbolType &parameter);

  bool writeStandard(const SymbolType &type);
  template <typename T>
  bool writeReference(const T &referent);
  void writeAbbreviation(char lead, StringRef letters);

  std::vector<Referent> referents;
  std::vector<std::string> words;
  std::string &out;

  /// The last abbreviation, with which the next merges if they touch.
  struct {
    char lead = '\0';
    std::string letters;
    unsigned count = 0;
    size_t start = 0, end = 0;
  } last;
};

} // namespace

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

static bool isWellFormed(const SymbolSignature &signature, size_t depth);

static bool isValidName(StringRef name) {
  return !name.empty() && encodePunycode(name);
}

static bool isDependent(const SymbolType &type) {
  return type.kind == Kind::GenericParameter || type.kind == Kind::Member;
}

static bool isProtocol(const SymbolType &type) {
  return type.kind == Kind::Protocol && type.arguments.empty();
}

static bool isWellFormed(const SymbolType &type, size_t depth) {
  auto allWellFormed = [&](const auto &parts) {
    return llvm::all_of(
        parts, [&](const auto &part) { return isWellFormed(part, depth + 1); });
  };
  if (depth > maxKeyDepth || type.parent.size() > 1 ||
      type.protocol.size() > 1 || type.extension.size() > type.parent.size() ||
      !allWellFormed(type.arguments) || !allWellFormed(type.parent) ||
      !allWellFormed(type.protocol) || !allWellFormed(type.extension) ||
      !(type.label.empty() || isValidName(type.label)))
    return false;
  switch (type.kind) {
  case Kind::GenericParameter:
    return type.depth <= UINT16_MAX && type.index <= UINT16_MAX;
  case Kind::Member:
    return isValidName(type.name) && !type.parent.empty() &&
           isDependent(type.parent.front()) &&
           llvm::all_of(type.protocol, isProtocol);
  case Kind::Tuple:
    return true;
  default:
    return isValidName(type.name) && isValidName(type.module) &&
           (type.file.empty() || isValidName(type.file)) &&
           (type.parent.empty() || type.parent.front().isNominal());
  }
}

static bool isWellFormed(const SymbolSignature &signature, size_t depth) {
  return llvm::all_of(signature.requirements, [&](const auto &requirement) {
    const auto &[kind, subject, constraint] = requirement;
    return isWellFormed(subject, depth) && isDependent(subject) &&
           (kind <= RequirementKind::AnyObject ||
            subject.kind == Kind::GenericParameter) &&
           isWellFormed(constraint, depth) &&
           (kind != RequirementKind::Conformance || isProtocol(constraint));
  });
}

//===----------------------------------------------------------------------===//
// Signatures and types
//===----------------------------------------------------------------------===//

void SignatureWriter::writeSignature(const SymbolSignature &signature) {
  for (const SymbolRequirement &requirement : signature.requirements)
    writeRequirement(requirement);
  if (llvm::ArrayRef(signature.parameterCounts) != llvm::ArrayRef(1U)) {
    out += 'r';
    for (unsigned count : signature.parameterCounts) {
      if (count == 0)
        out += 'z';
      else
        writeIndex(count - 1);
    }
  }
  out += 'l';
}

void SignatureWriter::writeRequirement(const SymbolRequirement &requirement) {
  const auto &[kind, subject, constraint] = requirement;
  // The protocol of a conformance is not a type, and cannot be referred to.
  if (kind == RequirementKind::Conformance) {
    if (!writeStandard(constraint))
      writeContextAndName(constraint);
  } else if (kind <= RequirementKind::SameType ||
             kind == RequirementKind::SameShape ||
             kind == RequirementKind::Value) {
    writeType(constraint);
  }

  switch (kind) {
  case RequirementKind::Conformance:
    return writeSubject(subject, {"R", "Rp", "RP", "RQ"});
  case RequirementKind::Superclass:
    return writeSubject(subject, {"Rb", "Rc", "RC", "RB"});
  case RequirementKind::SameType:
    return writeSubject(subject, {"Rs", "Rt", "RT", "RS"});
  case RequirementKind::AnyObject:
    writeSubject(subject, {"Rl", "Rm", "RM", "RL"});
    out += 'C';
    return;
  case RequirementKind::SameShape:
    return writeSubject(subject, {"Rh"});
  case RequirementKind::NotCopyable:
    return writeSubject(subject, {"Ri_"});
  case RequirementKind::NotEscapable:
    return writeSubject(subject, {"Ri0_"});
  case RequirementKind::Pack:
    return writeSubject(subject, {"Rv"});
  case RequirementKind::Value:
    return writeSubject(subject, {"RV"});
  }
}

static bool isPath(const SymbolType &member) {
  return member.parent.front().kind == Kind::Member;
}

void SignatureWriter::writeSubject(const SymbolType &subject,
                                   SubjectSpellings spellings) {
  if (subject.kind == Kind::GenericParameter) {
    out += spellings.parameter;
    writePosition(subject);
  } else if (writeReference(subject)) {
    out += spellings.reference;
  } else {
    const SymbolType &root = writeMemberNames(subject);
    out += isPath(subject) ? spellings.path : spellings.member;
    writePosition(root);
    referents.emplace_back(subject);
  }
}

/// Returns the generic parameter that the members are reached from.
const SymbolType &SignatureWriter::writeMemberNames(const SymbolType &member) {
  llvm::SmallVector<const SymbolType *> path;
  const SymbolType *root = &member;
  for (; root->kind == Kind::Member; root = &root->parent.front())
    path.push_back(root);
  for (const SymbolType *step : llvm::reverse(path)) {
    writeIdentifier(step->name);
    if (!step->protocol.empty())
      writeNominal(step->protocol.front());
    if (path.size() > 1 && step == path.back())
      out += '_';
  }
  return *root;
}

static bool isFirstParameter(const SymbolType &parameter) {
  return parameter.depth == 0 && parameter.index == 0;
}

static bool hasArguments(const SymbolType &type) {
  return !type.arguments.empty() || llvm::any_of(type.parent, hasArguments);
}

void SignatureWriter::writeType(const SymbolType &type) {
  if (type.kind == Kind::Tuple)
    return writeTuple(type);
  if (type.kind == Kind::GenericParameter) {
    out += isFirstParameter(type) ? 'x' : 'q';
    if (!isFirstParameter(type))
      writePosition(type);
    return;
  }
  if (type.isNominal() && !hasArguments(type))
    return writeNominal(type);
  if (writeReference(type))
    return;

  if (type.kind == Kind::Member) {
    const SymbolType &root = writeMemberNames(type);
    if (isFirstParameter(root)) {
      out += isPath(type) ? "QZ" : "Qz";
    } else {
      out += isPath(type) ? "QY" : "Qy";
      writePosition(root);
    }
  } else if (type.module == "Swift" && type.name == "Optional" &&
             type.parent.empty() && type.arguments.size() == 1) {
    writeType(type.arguments.front());
    out += "Sg";
  } else {
    writeNominal(withoutArguments(type));
    writeArguments(type);
    out += 'G';
  }
  referents.emplace_back(type);
}

void SignatureWriter::writeTuple(const SymbolType &tuple) {
  if (tuple.arguments.empty())
    out += 'y';
  for (const SymbolType &element : tuple.arguments) {
    // A label is no part of the type that is referred back to.
    SymbolType type = element;
    type.label.clear();
    writeType(type);
    if (!element.label.empty())
      writeIdentifier(element.label);
    if (&element == &tuple.arguments.front())
      out += '_';
  }
  out += 't';
}

/// Writes a list for each level of nesting, the outermost first.
void SignatureWriter::writeArguments(const SymbolType &type) {
  if (!type.parent.empty())
    writeArguments(type.parent.front());
  out += type.parent.empty() ? 'y' : '_';
  for (const SymbolType &argument : type.arguments)
    writeType(argument);
}

/// `type` has no generic arguments.
void SignatureWriter::writeNominal(const SymbolType &type) {
  if (writeStandard(type) || writeReference(type))
    return;
  writeContextAndName(type);
  out += "COVPa"[int(type.kind) - int(Kind::Class)];
  referents.emplace_back(type);
}

void SignatureWriter::writeContextAndName(const SymbolType &type) {
  if (type.parent.empty()) {
    writeModule(type.module);
  } else {
    const SymbolType &parent = type.parent.front();
    writeNominal(parent);
    if (type.module != parent.module || !type.extension.empty()) {
      writeModule(type.module);
      if (!type.extension.empty())
        writeSignature(type.extension.front());
      out += 'E';
    }
  }
  writeIdentifier(type.name);
  if (!type.file.empty()) {
    writeIdentifier(type.file);
    out += "LL";
  }
}

//===----------------------------------------------------------------------===//
// Names and numbers
//===----------------------------------------------------------------------===//

void SignatureWriter::writeModule(const std::string &name) {
  if (name == "Swift")
    out += 's';
  else if (name == "__C")
    out += "So";
  else if (name == "__C_Synthesized")
    out += "SC";
  else
    writeIdentifier(name);
}

void SignatureWriter::writeIdentifier(const std::string &name) {
  if (writeReference(name))
    return;
  referents.emplace_back(name);
  if (llvm::all_of(name, isSymbolCharacter) && !llvm::isDigit(name.front()))
    return writeWithWords(name);
  std::string encoded = *encodePunycode(name);
  out += "00" + std::to_string(encoded.size());
  if (llvm::isDigit(encoded.front()) || encoded.front() == '_')
    out += '_';
  out += encoded;
}

void SignatureWriter::writeWithWords(StringRef name) {
  llvm::SmallVector<std::pair<StringRef, size_t>> known;
  for (StringRef rest = name; !rest.empty();) {
    StringRef word = takeWord(rest);
    if (auto found = llvm::find(words, word); found != words.end())
      known.emplace_back(word, found - words.begin());
    else if (word.size() >= minWordLength && words.size() < maxWordCount)
      words.emplace_back(word);
  }
  if (known.empty())
    return writeLiteral(name);

  out += '0';
  const char *written = name.begin();
  for (auto [word, index] : known) {
    if (written != word.begin())
      writeLiteral({written, size_t(word.begin() - written)});
    bool isLast = word.begin() == known.back().first.begin();
    out += char((isLast ? 'A' : 'a') + index);
    written = word.end();
  }
  // If nothing is left, this writes the zero that ends the identifier.
  writeLiteral({written, size_t(name.end() - written)});
}

void SignatureWriter::writeLiteral(StringRef text) {
  out += std::to_string(text.size());
  out += text;
}

void SignatureWriter::writeIndex(size_t value) {
  if (value > 0)
    out += std::to_string(value - 1);
  out += '_';
}

void SignatureWriter::writePosition(const SymbolType &parameter) {
  if (isFirstParameter(parameter)) {
    out += 'z';
  } else if (parameter.depth == 0) {
    writeIndex(parameter.index - 1);
  } else {
    out += 'd';
    writeIndex(parameter.depth - 1);
    writeIndex(parameter.index);
  }
}

//===----------------------------------------------------------------------===//
// Abbreviations
//===----------------------------------------------------------------------===//

bool SignatureWriter::writeStandard(const SymbolType &type) {
  if (!type.parent.empty() || !type.file.empty())
    return false;
  StringRef letters = getStandardSpelling(type.module, type.name);
  if (!letters.empty())
    writeAbbreviation('S', letters);
  return !letters.empty();
}

template <typename T>
bool SignatureWriter::writeReference(const T &referent) {
  constexpr size_t letterCount = 26;
  auto found = llvm::find_if(referents, [&](const Referent &candidate) {
    const T *same = std::get_if<T>(&candidate);
    return same && *same == referent;
  });
  if (found == referents.end())
    return false;
  size_t index = found - referents.begin();
  if (index < letterCount) {
    writeAbbreviation('A', std::string(1, char('A' + index)));
  } else {
    out += 'A';
    writeIndex(index - letterCount);
  }
  return true;
}

/// Merges `SfSf` into `S2f`, `ABAB` into `A2B` and `ABAC` into `AbC`.
void SignatureWriter::writeAbbreviation(char lead, StringRef letters) {
  bool touches = last.lead == lead && last.end == out.size();
  if (touches && last.letters == letters) {
    out.resize(last.start);
    out += std::to_string(++last.count);
  } else {
    if (touches && lead == 'A')
      out.back() = llvm::toLower(out.back());
    else
      out += lead;
    last = {lead, letters.str(), 1, out.size()};
  }
  out += letters;
  last.end = out.size();
}

absl::Status appendSignature(const SymbolSignature &signature,
                             llvm::ArrayRef<const Node *> substitutions,
                             llvm::ArrayRef<StringRef> words,
                             std::string &out) {
  if (!isWellFormed(signature, 0))
    return absl::InvalidArgumentError("the generic signature is malformed");

  Describer describer;
  std::vector<Referent> referents(substitutions.size());
  for (auto [node, referent] : llvm::zip(substitutions, referents)) {
    if (node->kind == NodeKind::Identifier)
      referent = node->text.str();
    else if (SymbolType type; describer.describeType(*node, type))
      referent = std::move(type);
  }
  if (describer.isExhausted())
    return absl::UnimplementedError("the original's types are too large");

  SignatureWriter(std::move(referents), words, out).writeSignature(signature);
  return absl::OkStatus();
}

absl::Status appendType(const SymbolType &type, std::string &out) {
  if (!isWellFormed(type, 0))
    return absl::InvalidArgumentError("the type is malformed");
  SignatureWriter({}, {}, out).writeType(type);
  return absl::OkStatus();
}

} // namespace witness::mangle
