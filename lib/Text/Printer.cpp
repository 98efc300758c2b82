// Writes SIL text, laid out as the compiler does it.

#include "witness/Text/Printer.h"
#include "witness/IR/ItemRuns.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Support/Diagnostics.h"
#include "witness/Support/Parallel.h"
#include "witness/Support/Turns.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

namespace {

class Printer {
public:
  Printer(const Module &module, raw_ostream &os, Turns &turns)
      : module(module), context(module.context), os(os), turns(turns) {}

  /// Prints runs of items until none is left.
  void printRuns(ItemRuns &runs);
  void printAlone(const Body &body) {
    run = 0;
    printBody(body);
    flush(/*isWhole=*/true);
  }
  BodyText printPieces(const Body &body);

private:
  void print(const Declaration &declaration, unsigned depth = 0);
  void print(const Global &global);
  void print(const Function &function);
  void print(const Witness &witness);
  void print(const Table &table);
  void printHeadline(NameId symbol);
  void printHeader(StringRef keyword, const Symbol &symbol);
  void printBody(const Body &body);
  void printBlockHeader(const Body &body, const Block &block);
  void printInstruction(const Body &body, const Instruction &instruction);
  void printPhrase(const PhraseView &phrase, const Body *body = nullptr);
  void printOperand(OperandKind kind, uint32_t operand, const Body *body);
  void printValue(const Body &body, ValueId value);
  void printLabel(LocalName label);
  void printIndices(StringRef keyword, IndexSubsetId subset);
  void indent(unsigned depth);
  void flushIfLarge() {
    if (out.size() >= 1 << 21)
      flush(/*isWhole=*/false);
  }
  void flush(bool isWhole);

  void put(char c) { out.put(c); }
  template <size_t Size>
  void put(const char (&literal)[Size]) {
    out.put(literal);
  }
  void put(StringRef text) { out.put(text); }
  void put(uint32_t number) { out.put(number); }
  void put(NameId name) { out.putPadded(context[name]); }
  void put(TypeId type) {
    if (!types.tryRepeat(type.index, out))
      appendType(context, type, out, &types);
  }
  void put(const FunctionRef &reference) {
    write('@', reference.name, " : $", reference.type);
  }
  template <typename... Parts>
  void write(const Parts &...parts) {
    (put(parts), ...);
  }

  const Module &module;
  const Context &context;
  raw_ostream &os;
  Turns &turns;
  std::optional<size_t> run;
  TextBuffer out;
  Repeats types;
  Demangler demangler;
  llvm::SmallString<256> demangled;
};
} // namespace

void Printer::flush(bool isWhole) {
  turns.waitFor(*run);
  os << out.text();
  if (isWhole)
    turns.pass();
  out.truncate(0);
  types.forget();
}

void Printer::printRuns(ItemRuns &runs) {
  // Runs of imports, scopes and properties go without blank lines.
  auto isOneLine = [&](Item item) {
    if (item.kind == ItemKind::Declaration)
      return module[DeclarationId(item.index)].kind == DeclarationKind::Import;
    return item.kind == ItemKind::Table &&
           module[TableId(item.index)].kind >= TableKind::Property;
  };
  while ((run = runs.take())) {
    for (const Item &item : runs[*run]) {
      prefetchAfter(module, item);
      if (&item != module.items().begin() &&
          !(isOneLine(item) && isOneLine(*std::prev(&item))))
        put('\n');
      module.visit(item, [&](const auto &entity) { print(entity); });
      flushIfLarge();
    }
    flush(/*isWhole=*/true);
  }
}

void Printer::indent(unsigned depth) {
  for (; depth > 0; --depth)
    put("  ");
}

void Printer::print(const Declaration &declaration, unsigned depth) {
  indent(depth);
  put(declaration.text);
  if (declaration.hasMembers()) {
    put(" {\n");
    for (const Declaration &member : declaration.members)
      print(member, depth + 1);
    indent(depth);
    put('}');
  }
  put('\n');
}

/// Ends a comment with what the symbol means.
void Printer::printHeadline(NameId symbol) {
  demangled.clear();
  if (demangler.appendSimplified(context[symbol], demangled))
    write(demangled.str(), '\n');
  else
    write(StringRef(makePrintable(context[symbol])), '\n');
}

void Printer::printHeader(StringRef keyword, const Symbol &symbol) {
  put("// ");
  printHeadline(symbol.name);
  put(keyword);
  if (symbol.linkage != Linkage::Default)
    write(spell(symbol.linkage), ' ');

  // An entry count is kept with the attributes, but written after the type.
  PhraseView attributes = context.view(symbol.attributes);
  constexpr StringRef counted = "!function_entry_count(\x0D)";
  static_assert(char(OperandKind::Literal) == '\x0D');
  bool hasCount = attributes.shape.text.ends_with(counted);
  size_t start = out.size();
  printPhrase(attributes);
  NameId count = hasCount ? NameId(attributes.operands.back()) : NameId();
  if (count)
    out.truncate(out.size() - (counted.size() - 1) - context[count].size());
  if (out.size() > start && !out.text().ends_with(" "))
    put(' ');
  put(FunctionRef{symbol.name, symbol.type});
  if (count)
    write(" !function_entry_count(", count, ')');
}

void Printer::print(const Global &global) {
  printHeader("sil_global ", global);
  if (global.body) {
    put(" = {\n");
    printBody(*global.body);
    put('}');
  }
  put('\n');
}

void Printer::print(const Function &function) {
  printHeader("sil ", function);
  if (function.body || !function.effects.empty()) {
    put(" {\n");
    for (NameId line : function.effects)
      write(line, '\n');
    if (function.body)
      printBody(*function.body);
    write("} // end sil function '", function.name, '\'');
  }
  put('\n');
}

void Printer::printIndices(StringRef keyword, IndexSubsetId subset) {
  write('[', keyword);
  for (uint32_t index : context[subset])
    write(' ', index);
  put("] ");
}

void Printer::print(const Witness &witness) {
  const Configuration &configuration = witness.configuration;
  put("// differentiability witness for ");
  printHeadline(witness.original.name);
  put("sil_differentiability_witness ");
  if (witness.linkage != Linkage::Default)
    write(spell(witness.linkage), ' ');
  if (witness.isSerialized)
    put("[serialized] ");
  if (witness.isDefault)
    put("[default] ");
  if (!witness.uses2019Spelling)
    write('[', spell(configuration.kind), "] ");
  printIndices("parameters", configuration.parameters);
  printIndices("results", configuration.results);
  if (witness.whereClause)
    write("[where ", witness.whereClause, "] ");
  else if (configuration.signature)
    write(configuration.signature, ' ');
  put(witness.original);
  if (witness.isDefinition) {
    put(" {\n");
    for (DerivativeKind kind : derivativeKinds)
      if (const FunctionRef &derivative = witness.derivative(kind))
        write("  ", spell(kind), ": ", derivative, '\n');
    put('}');
  }
  put('\n');
}

void Printer::print(const Table &table) {
  write(spell(table.kind), ' ');
  printPhrase(context.view(table.header));
  if (table.isDefinition) {
    put(" {\n");
    for (const Table::Entry &entry : table.entries) {
      put("  ");
      printPhrase(context.view(entry.phrase));
      put('\n');
    }
    put('}');
  }
  put('\n');
}

void Printer::printBody(const Body &body) {
  for (const Block &block : body.blocks) {
    if (&block != body.blocks.begin())
      put('\n');
    if (block.label)
      printBlockHeader(body, block);
    for (const Instruction &instruction : body.instructionsOf(block)) {
      printInstruction(body, instruction);
      flushIfLarge();
    }
  }
}

BodyText Printer::printPieces(const Body &body) {
  auto takePiece = [&] {
    std::string piece = out.text().trim().str();
    out.truncate(0);
    types.forget();
    return piece;
  };
  BodyText text;
  for (const Block &block : body.blocks) {
    if (block.label)
      printBlockHeader(body, block);
    text.labels.push_back(takePiece());
  }
  for (const Instruction &instruction : body.instructions) {
    printInstruction(body, instruction);
    text.instructions.push_back(takePiece());
  }
  return text;
}

void Printer::printBlockHeader(const Body &body, const Block &block) {
  printLabel(block.label);
  for (auto [index, argument] : llvm::enumerate(body.argumentsOf(block))) {
    if (index)
      put(", ");
    else
      put('(');
    printValue(body, block.argument(index));
    put(" : ");
    if (argument.attributes)
      write(argument.attributes, ' ');
    write('$', argument.type);
  }
  if (block.numArguments)
    put(')');
  put(":\n");
}

void Printer::printInstruction(const Body &body,
                               const Instruction &instruction) {
  put("  ");
  if (instruction.numResults == 1) {
    printValue(body, instruction.result());
    put(" = ");
  } else if (instruction.numResults > 1) {
    for (unsigned index = 0; index < instruction.numResults; ++index) {
      put(StringRef(index ? ", " : "("));
      printValue(body, instruction.result(index));
    }
    put(") = ");
  }

  PhraseView operands = context.view(body, instruction);
  if (instruction.opcode != Opcode::Unknown) {
    put(names::of(instruction.opcode));
    if (!operands.shape.text.empty() && operands.shape.text.front() != ',')
      put(' ');
  }
  printPhrase(operands, &body);
  put('\n');
}

void Printer::printPhrase(const PhraseView &phrase, const Body *body) {
  for (size_t position = 0; position < phrase.operands.size(); ++position) {
    out.putPadded(phrase.shape.pieces[position]);
    printOperand(phrase.shape.kinds[position], phrase.operands[position], body);
  }
  out.putPadded(phrase.shape.pieces.back());
}

void Printer::printOperand(OperandKind kind, uint32_t operand,
                           const Body *body) {
  switch (kind) {
  case OperandKind::Value:
    return printValue(*body, ValueId(operand));
  case OperandKind::Block:
    return printLabel(body->blocks[operand].label);
  case OperandKind::Annotation:
    return write(" : $", TypeId(operand));
  case OperandKind::Type:
    return write('$', TypeId(operand));
  case OperandKind::Substitutions:
    return write('<', TypeId(operand), '>');
  case OperandKind::FormalType:
  case OperandKind::Signature:
  case OperandKind::Requirements:
    return put(TypeId(operand));
  case OperandKind::Symbol:
    return write('@', NameId(operand));
  case OperandKind::Member:
    return write('#', NameId(operand));
  case OperandKind::String:
    return write('"', NameId(operand), '"');
  case OperandKind::Literal:
    return put(NameId(operand));
  case OperandKind::Number:
    return put(operand);
  }
}

void Printer::printValue(const Body &body, ValueId value) {
  if (!value)
    return put("undef");
  LocalName name = body.values[value.index].name;
  if (name.isNumber())
    write('%', name.number());
  else
    write('%', name.name());
}

void Printer::printLabel(LocalName label) {
  if (label.isNumber())
    write("bb", label.number());
  else if (label)
    put(label.name());
}

void witness::printModule(const Module &module, raw_ostream &os,
                          unsigned threads) {
  if (module.stage != Stage::Unspecified)
    os << "sil_stage " << spell(module.stage) << "\n\n";
  ItemRuns runs(module);
  Turns turns;
  constexpr size_t runsPerThread = 2;
  runOnThreads(threadsFor(runs.size(), runsPerThread, threads), [&](unsigned) {
    std::make_unique<Printer>(module, os, turns)->printRuns(runs);
  });
}

std::string witness::printToString(const Module &module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printModule(module, os);
  return text;
}

std::string witness::printToString(Context &context, const Body &body) {
  std::string text;
  llvm::raw_string_ostream os(text);
  Turns turns;
  Module empty(context);
  std::make_unique<Printer>(empty, os, turns)->printAlone(body);
  return text;
}

BodyText witness::printPieces(Context &context, const Body &body) {
  Turns turns;
  Module empty(context);
  return std::make_unique<Printer>(empty, llvm::nulls(), turns)
      ->printPieces(body);
}
