// Writes SIL text, laid out as the compiler does it.

#include "witness/Text/Printer.h"
#include "witness/IR/Diagnostics.h"
#include "witness/IR/Parallel.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Mangle/Demangler.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/raw_ostream.h"

#include <charconv>
#include <condition_variable>
#include <mutex>

using namespace witness;

namespace {

/// Hands out runs of items to the printing threads, and makes them write in
/// that order.
class Schedule {
public:
  struct Run {
    size_t begin, end;
  };

  Schedule(const Module &module, raw_ostream &os) : module(module), os(os) {}

  /// The run is empty once all items are taken.
  Run take() {
    std::lock_guard lock(mutex);
    Run run{numTaken, numTaken};
    for (size_t lines = 0;
         lines < linesPerRun && run.end < module.items().size(); ++run.end)
      lines += estimateLines(module, module.items()[run.end]);
    numTaken = run.end;
    return run;
  }

  /// Waits until all before the run is written.
  void write(Run run, StringRef text, bool isWhole) {
    std::unique_lock lock(mutex);
    turnChanged.wait(lock, [&] { return numWritten == run.begin; });
    lock.unlock();
    os << text;
    if (!isWhole)
      return;
    lock.lock();
    numWritten = run.end;
    turnChanged.notify_all();
  }

  static size_t estimateLines(const Module &module, Item item) {
    const Body *body = item.kind == ItemKind::Function
                           ? module[FunctionId(item.index)].body
                           : nullptr;
    return 4 + (body ? body->instructions.size() : 0);
  }

  /// About 300 KB, which stays in a core's cache until it is written.
  static constexpr size_t linesPerRun = 4096;

private:
  const Module &module;
  raw_ostream &os;
  std::mutex mutex;
  std::condition_variable turnChanged;
  size_t numTaken = 0, numWritten = 0;
};

class Printer {
public:
  Printer(const Module &module, Schedule &schedule)
      : module(module), context(module.context), schedule(schedule) {}

  /// Prints runs of items until none is left.
  void printRuns();

private:
  void print(const Declaration &declaration, unsigned depth = 0);
  void print(const Global &global);
  void print(const Function &function);
  void print(const Witness &witness);
  void print(const Table &table);
  void printHeadline(StringRef prefix, NameId symbol);
  void printHeader(StringRef keyword, const Symbol &symbol);
  void printBody(const Body &body);
  void printBlockHeader(const Body &body, const Block &block);
  void printInstruction(const Body &body, const Instruction &instruction);
  void printPhrase(const PhraseView &phrase, const Body *body = nullptr);
  void printOperand(OperandKind kind, uint32_t operand, const Body *body);
  void printValue(const Body &body, ValueId value);
  void printLabel(LocalName label);
  void printIndices(StringRef keyword, IndexSubsetId subset);
  void flushIfLarge();

  void put(char c) { out.push_back(c); }
  void put(StringRef text) { appendText(out, text); }
  void put(NameId name) { put(context[name]); }
  void put(const FunctionRef &reference) {
    write('@', reference.name, " : $", reference.type);
  }
  void put(uint32_t number);
  void put(TypeId type);
  template <typename... Parts>
  void write(const Parts &...parts) {
    (put(parts), ...);
  }

  const Module &module;
  const Context &context;
  Schedule &schedule;
  Schedule::Run run{};
  llvm::SmallString<0> out;
  Demangler demangler;
  /// Types are spelled once, and copied after that.
  SideTable<TypeId, StringRef> spellings;
  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 1 << 16> spellingArena;
};
} // namespace

void Printer::put(uint32_t number) {
  char digits[10];
  put(StringRef(digits,
                std::to_chars(digits, std::end(digits), number).ptr - digits));
}

void Printer::put(TypeId type) {
  if (StringRef known = spellings.lookup(type); !known.empty())
    return put(known);
  size_t start = out.size();
  appendType(context, type, out);
  spellings.set(type, out.substr(start).copy(spellingArena));
}

void Printer::flushIfLarge() {
  if (out.size() < (1 << 21))
    return;
  schedule.write(run, out, /*isWhole=*/false);
  out.clear();
}

void Printer::printRuns() {

  // Runs of imports, scopes and properties go without blank lines.
  auto isOneLine = [&](Item item) {
    if (item.kind == ItemKind::Declaration)
      return module[DeclarationId(item.index)].kind == DeclarationKind::Import;
    return item.kind == ItemKind::Table &&
           module[TableId(item.index)].kind >= TableKind::Property;
  };
  ArrayRef<Item> items = module.items();
  for (run = schedule.take(); run.begin != run.end; run = schedule.take()) {
    for (size_t position = run.begin; position < run.end; ++position) {
      if (position &&
          !(isOneLine(items[position]) && isOneLine(items[position - 1])))
        put('\n');
      module.visit(items[position], [&](const auto &entity) { print(entity); });
      flushIfLarge();
    }
    schedule.write(run, out, /*isWhole=*/true);
    out.clear();
  }
}

void Printer::print(const Declaration &declaration, unsigned depth) {
  out.append(size_t(2) * depth, ' ');
  put(declaration.text);
  if (declaration.hasMembers()) {
    put(" {\n");
    for (const Declaration &member : declaration.members)
      print(member, depth + 1);
    out.append(size_t(2) * depth, ' ');
    put('}');
  }
  put('\n');
}

void Printer::printHeadline(StringRef prefix, NameId symbol) {
  write("// ", prefix);
  if (!demangler.appendSimplified(context[symbol], out))
    put(makePrintable(context[symbol]));
  put('\n');
}

void Printer::printHeader(StringRef keyword, const Symbol &symbol) {
  printHeadline("", symbol.name);
  put(keyword);
  if (symbol.linkage != Linkage::Default)
    write(spell(symbol.linkage), ' ');
  size_t start = out.size();
  printPhrase(context.view(symbol.attributes));
  std::string count;
  if (out.ends_with(")")) {
    count = " " + out.substr(std::max(start, out.rfind('!'))).str();
    out.truncate(std::max(start, out.size() - count.size()));
  }
  if (out.size() > start)
    put(' ');
  write(FunctionRef{symbol.name, symbol.type}, count);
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
  printHeadline("differentiability witness for ", witness.original.name);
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

void Printer::printBlockHeader(const Body &body, const Block &block) {
  printLabel(block.label);
  for (auto [index, argument] : llvm::enumerate(body.argumentsOf(block))) {
    put(index ? ", " : "(");
    printValue(body, block.argument(index));
    put(" : ");
    if (argument.attributes)
      write(argument.attributes, ' ');
    write('$', argument.type);
  }
  put(block.numArguments ? "):\n" : ":\n");
}

void Printer::printInstruction(const Body &body,
                               const Instruction &instruction) {
  put("  ");
  bool isList = instruction.numResults > 1;
  for (unsigned index = 0; index < instruction.numResults; ++index) {
    if (isList)
      put(index ? ", " : "(");
    printValue(body, instruction.result(index));
  }
  if (instruction.numResults)
    put(isList ? StringRef(") = ") : StringRef(" = "));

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
    put(phrase.shape.pieces[position]);
    printOperand(phrase.shape.kinds[position], phrase.operands[position], body);
  }
  put(phrase.shape.pieces.back());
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
                          unsigned threads, function_ref<void()> first) {
  if (module.stage != Stage::Unspecified)
    os << "sil_stage " << spell(module.stage) << "\n\n";
  size_t lines = 0;
  for (Item item : module.items())
    lines += Schedule::estimateLines(module, item);
  Schedule schedule(module, os);
  runOnThreads(threadsFor(lines, 2 * Schedule::linesPerRun, threads),
               [&](unsigned thread) {
                 if (thread == 0 && first)
                   first();
                 Printer(module, schedule).printRuns();
               });
}

std::string witness::printToString(const Module &module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printModule(module, os);
  return text;
}
