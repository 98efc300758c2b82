// Writes the instructions for each node.

#include "witness/Optimize/Export.h"
#include "witness/Transform/Metatypes.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::opt;

NameId Exporter::freshName(const llvm::Twine &stem) {
  for (unsigned number = 0;; ++number)
    if (NameId name = context.getName(
            (number ? stem + "_" + llvm::Twine(number) : stem).str());
        !module.findFunction(name) && taken.insert(name).second)
      return name;
}

/// Such a type does not say how the function is called.
static bool isFormalFunction(const Context &context, TypeId type) {
  std::optional<FunctionType> function = FunctionType::decode(context, type);
  return function && !function->signature && !function->pattern &&
         !function->hasAnyOf(context,
                             {Modifier::Convention, Modifier::CalleeGuaranteed,
                              Modifier::CalleeOwned});
}

/// A function that was a generic argument takes and gives everything by
/// address.
static TypeId lowerFunction(Context &context, TypeId type) {
  FunctionType function;
  for (; isAttribute(context[type]); type = context[type][0])
    if (context[type].is(Modifier::Differentiable))
      function.attributes.push_back(context[type].name());
  TypeNode node = context[type];
  function.attributes.push_back(names::of(Modifier::CalleeGuaranteed));
  for (TypeId parameter : node.children().drop_front(2))
    function.parameters.push_back(
        context[parameter].is(Modifier::FormalInout)
            ? context.getModified(Modifier::Inout, context[parameter][0])
            : context.getModified(Modifier::InGuaranteed, parameter));
  function.results = {context.getModified(Modifier::Out, node[0])};
  return function.encode(context);
}

TypeId Exporter::writtenTypeOf(TypeId type, bool isLowered) {
  if (!type)
    return type;
  if (TypeId known = writtenTypes[{type, isLowered}])
    return known;
  TypeNode node = context[type];
  TypeId written;
  std::optional<FunctionType> function =
      isLowered ? FunctionType::decode(context, type) : std::nullopt;
  if (node.is(TypeKind::Opened)) {
    written = type;
  } else if (node.is(Modifier::Some)) {
    written = writtenTypeOf(node[0], isLowered);
  } else if (isLowered && isFormalFunction(context, type)) {
    written = writtenTypeOf(lowerFunction(context, type));
  } else if (function) {
    for (TypeId &entry :
         llvm::concat<TypeId>(function->parameters, function->results))
      entry = replaceSlotType(context, entry,
                              writtenTypeOf(Slot::decode(context, entry).type));
    for (TypeId *part :
         {&function->signature, &function->pattern, &function->substitutions})
      *part = writtenTypeOf(*part, false);
    written = function->encode(context);
  } else if (isLowered && node.is(TypeKind::Metatype)) {
    written = context.getModified(Modifier::Thick, writtenTypeOf(type, false));
  } else {
    bool holdsLowered =
        isLowered &&
        (node.is(TypeKind::Address) || node.is(TypeKind::Tuple) ||
         node.is(TypeKind::Labeled) || node.isNamed(names::optional));
    SmallVector<TypeId, 4> children;
    for (TypeId child : node.children())
      children.push_back(writtenTypeOf(child, holdsLowered));
    // The specializer has put its module before a name that several have.
    NameId name = node.is(TypeKind::Named)
                      ? context.getName(context[node.name()].substr(
                            context[node.name()].rfind('.') + 1))
                      : node.name();
    written = context.getType(node.kind, name, children);
  }
  return writtenTypes[{type, isLowered}] = written;
}

void Exporter::declare(NameId symbol, TypeId type, const Module *client) {
  if (module.findFunction(symbol) || module.findGlobal(symbol) ||
      !taken.insert(symbol).second)
    return;
  if (isFunctionType(context, type)) {
    std::optional<Provided<Function>> found =
        specializer.program.findFunction(symbol, client);
    Function declaration{{symbol, writtenTypeOf(type)}};
    // Attributes give a C function its name.
    if (found && !found->item.body &&
        context.view(found->item.attributes).stringOf(Flag::AsmName)) {
      declaration.attributes = found->item.attributes;
      declaration.linkage = found->item.linkage;
    }
    functions.push_back(declaration);
  } else {
    std::optional<Provided<Global>> found =
        specializer.program.findGlobal(symbol, client);
    globals.push_back({{symbol,
                        writtenTypeOf(specializer.rules.objectTypeOf(type)),
                        Linkage::PublicExternal,
                        {},
                        found ? found->item.attributes : Phrase()}});
  }
}

class Exporter::BodyWriter {
public:
  BodyWriter(Exporter &exporter, Types &types, const Graph &graph,
             const Call &type)
      : exporter(exporter), types(types), graph(graph), type(type),
        body(context), firstBlocks(graph.blocks.size()) {}

  const Body *run();

private:
  /// An operand of an instruction.
  struct Word {
    Word(ValueId value) : kind(OperandKind::Value), bits(value.index) {}
    Word(OperandKind kind, uint32_t bits) : kind(kind), bits(bits) {}

    OperandKind kind;
    uint32_t bits;
    /// That of an `undef`.
    TypeId type;
  };
  using Words = SmallVector<Word, 8>;

  Word value(Node *node);
  Word value(Node *node, TypeId wanted);
  Word undefined(TypeId of);
  Word typeWord(TypeId of) {
    return {OperandKind::Type, exporter.writtenTypeOf(of).index};
  }
  Word member(TypeId owner, uint32_t index, StringRef suffix = "");
  Word literal(const llvm::Twine &text) {
    return {OperandKind::Literal, context.getName(text.str()).index};
  }
  /// A block that this is about to start, so many after the current one.
  Word ahead(uint32_t count) {
    return {OperandKind::Block, body.numBlocks() - 1 + count};
  }
  /// Each `%` of the text is the next word, and a `*` is all but `numAfter` of
  /// the rest.
  ValueId write(Opcode opcode, StringRef text, ArrayRef<Word> words,
                unsigned numResults = 1, size_t numAfter = 0);
  ValueId write(Opcode opcode, PhraseBuilder &phrase, unsigned numResults);
  void add(PhraseBuilder &phrase, Word word);
  ValueId startBlock(ArrayRef<TypeId> arguments = {});

  Word writeConstant(const Node &node);
  Word writeFunction(const Node &node);
  Word writeNode(Node &node);
  Word writeApplication(const Node &node);
  Word writeMath(const Node &node);
  Word writeHasType(const Node &node);
  Word writeOther(const Node &node);
  /// Joins the two blocks that a terminator has just named.
  Word joinOutcomes(TypeId first, TypeId second, bool flagIfFirst);
  void writeTerminator(const BasicBlock &block);
  void freeSlots();

  Exporter &exporter;
  Context &context = exporter.context;
  Types &types;
  const Graph &graph;
  const Call &type;
  BodyBuilder body;
  Origin origin;
  NodeMap<ValueId> values;
  /// The nodes that are written anew for each block that uses them.
  llvm::DenseMap<const Node *, ValueId> local;
  SmallVector<ValueId> slots;
  std::vector<uint32_t> firstBlocks;
  /// The positions of the operands that are still ids of the graph's blocks.
  SmallVector<std::pair<uint32_t, const BasicBlock *>> branches;
};

void Exporter::BodyWriter::add(PhraseBuilder &phrase, Word word) {
  phrase.add(word.kind, word.bits);
  if (word.type)
    phrase.add(OperandKind::Annotation, word.type);
}

ValueId Exporter::BodyWriter::write(Opcode opcode, PhraseBuilder &phrase,
                                    unsigned numResults) {
  // swiftc reads no location after a float.
  if (origin.op && opcode != Opcode::FloatLiteral) {
    PhraseView source = origin.instance->body.phraseOf(*origin.op);
    for (size_t position = 0; position + 2 < source.operands.size(); ++position)
      if (source.shape.pieces[position].contains(", loc ")) {
        phrase.add(", loc ");
        for (size_t at : {position, position + 1, position + 2})
          phrase.add(at == position ? "" : ":")
              .add(source.shape.kinds[at], source.operands[at]);
      }
  }
  SmallVector<LocalName, 2> results;
  for (unsigned index = 0; index < numResults; ++index)
    results.push_back(LocalName::numbered(body.numValues() + index));
  return body
      .addInstruction(opcode, context.getShape(phrase.shapeText()),
                      phrase.operands, results, origin.location())
      .result();
}

ValueId Exporter::BodyWriter::write(Opcode opcode, StringRef text,
                                    ArrayRef<Word> words, unsigned numResults,
                                    size_t numAfter) {
  PhraseBuilder phrase;
  const Word *next = words.begin();
  for (char c : text)
    if (c == '%')
      add(phrase, *next++);
    else if (c == '*')
      for (const Word *first = next; next != words.end() - numAfter; ++next)
        add(phrase.add(next == first ? "" : ", "), *next);
    else
      phrase.add(c);
  assert(next == words.end() && "the text has a place for each word");
  return write(opcode, phrase, numResults);
}

ValueId Exporter::BodyWriter::startBlock(ArrayRef<TypeId> arguments) {
  body.addBlock(LocalName::numbered(body.numBlocks()), origin.location());
  ValueId first(body.numValues());
  for (TypeId argument : arguments)
    body.addArgument({LocalName::numbered(body.numValues()),
                      exporter.writtenTypeOf(argument)});
  return first;
}

Exporter::BodyWriter::Word Exporter::BodyWriter::undefined(TypeId of) {
  Word word{ValueId()};
  word.type = exporter.writtenTypeOf(of);
  return word;
}

Exporter::BodyWriter::Word
Exporter::BodyWriter::member(TypeId owner, uint32_t index, StringRef suffix) {
  owner = types.rules.objectTypeOf(owner);
  std::string path = types.rules.aggregateOf(owner)->members[index].name.str();
  if (!llvm::all_of(path, [](char c) {
        return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c);
      }))
    path = "`" + path + "`";
  for (TypeId outer = exporter.writtenTypeOf(owner); outer;
       outer = context[outer].is(TypeKind::Member) ? context[outer][0]
                                                   : TypeId())
    path.insert(0, context[context[outer].name()].str() + ".");
  return {OperandKind::Member, context.getName(path + suffix.str()).index};
}

Exporter::BodyWriter::Word
Exporter::BodyWriter::writeConstant(const Node &node) {
  ScalarType lane = *types.laneOf(node.type);
  if (types.isVector(node.type)) {
    auto [lanes, name] =
        builtinNameOf(context, node.type).drop_front(3).split('x');
    Word vector =
        write(Opcode::Builtin, "%() : %",
              {{OperandKind::String, context.getName("zeroInitializer").index},
               typeWord(node.type)});
    NameId insert = context.getName(
        ("insertelement_Vec" + lanes + "x" + name + "_" + name + "_Int32")
            .str());
    Node element = node,
         position{NodeKind::Constant, builtinType(context, "Int32")};
    element.type = builtinType(context, name);
    for (; node.bits &&
           position.bits <
               BuiltinType::parse(builtinNameOf(context, node.type))->lanes;
         ++position.bits)
      vector = write(Opcode::Builtin, "%(%, %, %) : %",
                     {{OperandKind::String, insert.index},
                      vector,
                      writeConstant(element),
                      writeConstant(position),
                      typeWord(node.type)});
    return vector;
  }
  llvm::APInt bits = node.scalar(lane).asBits();
  if (lane.isFloat)
    return write(
        Opcode::FloatLiteral, "%, %",
        {typeWord(node.type), literal("0x" + llvm::toString(bits, 16, false))});
  // The reader takes longer numbers as text.
  constexpr uint64_t maxNumber = 999'999'999;
  return write(
      Opcode::IntegerLiteral, "%, %",
      {typeWord(node.type), bits.isNonNegative() && bits.ule(maxNumber)
                                ? Word(OperandKind::Number, node.bits)
                                : literal(llvm::toString(bits, 10, true))});
}

static void addIndices(PhraseBuilder &phrase, StringRef flag,
                       ArrayRef<uint32_t> indices) {
  phrase.add('[').add(flag);
  for (uint32_t index : indices)
    phrase.add(' ').add(OperandKind::Number, index);
  phrase.add("] ");
}

Exporter::BodyWriter::Word
Exporter::BodyWriter::writeFunction(const Node &node) {
  using enum FunctionName::Kind;
  const FunctionName &name = *node.function;
  Word symbol(OperandKind::Symbol, name.name.index),
      path(OperandKind::Member, name.name.index),
      formal(OperandKind::FormalType,
             exporter.writtenTypeOf(name.type, false).index),
      annotation(OperandKind::Annotation,
                 exporter.writtenTypeOf(node.type).index);
  if (name.kind == Symbol) {
    exporter.declare(name.name, node.type, name.client);
    return write(Opcode::FunctionRef, "%%", {symbol, annotation});
  }
  if (name.kind == Method)
    return write(name.self ? Opcode::SuperMethod : Opcode::ClassMethod,
                 "%, % : %, %",
                 {value(node[0]), path, formal, typeWord(node.type)});
  Word self(OperandKind::Type, exporter.writtenTypeOf(name.self, false).index);
  if (name.kind == Requirement && node.operands.empty())
    return write(Opcode::WitnessMethod, "%, % : % : %",
                 {self, path, formal, typeWord(node.type)});
  if (name.kind == Requirement)
    return write(
        Opcode::WitnessMethod, "%, % : %, %% : %",
        {self,
         path,
         formal,
         value(node[0]),
         {OperandKind::Annotation, exporter.writtenTypeOf(node[0]->type).index},
         typeWord(node.type)});

  WitnessKey key{name.name, name.configuration};
  TypeId original = exporter.writtenTypeOf(name.type);
  exporter.declare(name.name, name.type, name.client);
  if (!exporter.module.findWitness(key) &&
      llvm::none_of(exporter.witnesses, [&](const Witness &witness) {
        return witness.key() == key;
      }))
    exporter.witnesses.push_back({{name.name, original}, name.configuration});
  PhraseBuilder phrase;
  phrase.add('[')
      .add(spell(name.derivative))
      .add("] [")
      .add(spell(name.configuration.kind))
      .add("] ");
  addIndices(phrase, "parameters", context[name.configuration.parameters]);
  addIndices(phrase, "results", context[name.configuration.results]);
  if (name.configuration.signature)
    phrase.add(OperandKind::Signature, name.configuration.signature).add(' ');
  phrase.add(OperandKind::Symbol, name.name)
      .add(OperandKind::Annotation, original);
  return write(Opcode::DifferentiabilityWitnessFunction, phrase, 1);
}

static bool isWrittenAtUses(const Node &node) {
  return node.is(NodeKind::Constant) || node.is(NodeKind::Metatype) ||
         (node.is(NodeKind::Function) && node.operands.empty());
}

Exporter::BodyWriter::Word Exporter::BodyWriter::value(Node *node) {
  if (node->is(NodeKind::Undefined))
    return undefined(node->type);
  if (!isWrittenAtUses(*node))
    return values[node] ? Word(values[node]) : undefined(node->type);
  if (!local.contains(node)) {
    Word word = node->is(NodeKind::Constant) ? writeConstant(*node)
                : node->is(NodeKind::Function)
                    ? writeFunction(*node)
                    : write(Opcode::Metatype, "%", typeWord(node->type));
    local[node] = ValueId(word.bits);
  }
  return local[node];
}

/// Generic code spells the same bits in other ways than its instances do.
Exporter::BodyWriter::Word Exporter::BodyWriter::value(Node *node,
                                                       TypeId wanted) {
  TypeId from = exporter.writtenTypeOf(node->type),
         to = exporter.writtenTypeOf(wanted);
  if (!from || !to || from == to)
    return value(node);
  if (node->is(NodeKind::Undefined))
    return undefined(wanted);
  if (node->is(NodeKind::Metatype) &&
      instanceTypeOf(context, from) == instanceTypeOf(context, to))
    return write(Opcode::Metatype, "%", typeWord(wanted));
  Word word = value(node);
  std::optional<FunctionType> source = FunctionType::decode(context, from),
                              target = FunctionType::decode(context, to);
  if (!source || !target || isFormalFunction(context, node->type) ||
      isFormalFunction(context, wanted))
    return write(types.rules.isAddress(to) ? Opcode::UncheckedAddrCast
                 : exporter.specializer.isClass(node->type) &&
                         exporter.specializer.isClass(wanted)
                     ? Opcode::UncheckedRefCast
                 : types.isTrivial(wanted) ? Opcode::UncheckedTrivialBitCast
                                           : Opcode::UncheckedBitwiseCast,
                 "% to %", {word, typeWord(wanted)});
  auto convert = [&](Opcode opcode, TypeId next) {
    if (std::exchange(from, next) != next)
      word = write(opcode, "% to %", {word, typeWord(next)});
  };
  if (closureOf(context, *source) == Closure::None &&
      closureOf(context, *target) != Closure::None) {
    captureParameters(context, *source, 0, Modifier::CalleeGuaranteed);
    convert(Opcode::ThinToThickFunction,
            context.canonical(source->encode(context)));
  }
  if (!source->hasAnyOf(context, Modifier::NoEscape) &&
      target->hasAnyOf(context, Modifier::NoEscape)) {
    target->removeAttribute(context, Modifier::NoEscape);
    convert(Opcode::ConvertFunction,
            context.canonical(target->encode(context)));
    convert(Opcode::ConvertEscapeToNoescape, to);
  }
  convert(source->hasAnyOf(context, Modifier::NoEscape) &&
                  !target->hasAnyOf(context, Modifier::NoEscape)
              ? Opcode::UncheckedBitwiseCast
              : Opcode::ConvertFunction,
          to);
  return word;
}

Exporter::BodyWriter::Word
Exporter::BodyWriter::joinOutcomes(TypeId first, TypeId second,
                                   bool flagIfFirst) {
  SmallVector<TypeId, 3> joined;
  llvm::copy_if(ArrayRef({first, second, types.flag}),
                std::back_inserter(joined),
                [](TypeId each) { return bool(each); });
  Word join = ahead(3);
  for (bool isFirst : {true, false}) {
    TypeId own = isFirst ? first : second;
    // An error that is given by address leaves nothing to pass.
    bool isPassed = own && (isFirst || own != types.unit);
    Word argument = startBlock(isPassed ? ArrayRef(own) : ArrayRef<TypeId>());
    Words words{join};
    if (first)
      words.push_back(isFirst ? argument : undefined(first));
    if (second)
      words.push_back(!isFirst && isPassed ? argument : undefined(second));
    words.push_back(writeConstant({.kind = NodeKind::Constant,
                                   .type = types.flag,
                                   .bits = isFirst == flagIfFirst}));
    write(Opcode::Br, "%(*)", words, 0);
  }
  ValueId start = startBlock(joined);
  Words parts;
  for (uint32_t index = 0; index < joined.size(); ++index)
    parts.push_back(ValueId(start.index + index));
  return parts.size() == 1 ? parts[0] : write(Opcode::Tuple, "(*)", parts);
}

Exporter::BodyWriter::Word
Exporter::BodyWriter::writeApplication(const Node &node) {
  const Call &call = *node.call;
  Words words{value(node[0])};
  std::string text = node.is(NodeKind::Closure) ? "[callee_guaranteed] %" : "%";
  if (node.substitutions) {
    words.emplace_back(OperandKind::Substitutions,
                       exporter.writtenTypeOf(node.substitutions, false).index);
    text += '%';
  }
  for (auto [argument, passed] :
       llvm::zip(llvm::drop_begin(node.operands),
                 ArrayRef(call.arguments).take_back(node.operands.size() - 1)))
    words.push_back(value(argument, passed.type));
  words.push_back(typeWord(node[0]->type));
  text += "(*) : %";
  if (node.is(NodeKind::Closure))
    return write(Opcode::PartialApply, text, words, 1, 1);
  if (call.isCoroutine)
    return write(Opcode::BeginApply, text, words, call.yields.size() + 1, 1);
  if (!call.throws())
    return write(Opcode::Apply, text, words, 1, 1);
  words.append({ahead(1), ahead(2)});
  write(Opcode::TryApply, text + ", normal %, error %", words, 0, 3);
  return joinOutcomes(call.result, call.error ? call.error : types.unit, false);
}

Exporter::BodyWriter::Word Exporter::BodyWriter::writeMath(const Node &node) {
  TypedMathFunction math{MathFunction(node.index), *types.laneOf(node.type)};
  TypeId number = types.named(math.type.width == 32   ? "Float"
                              : math.type.width == 64 ? "Double"
                                                      : "Float80");
  FunctionType signature;
  signature.attributes = {context.getName("@convention(c)")};
  signature.parameters.assign(node.operands.size(), number);
  signature.results = {number};
  FunctionName name{FunctionName::Kind::Symbol, context.getName(math.spell())};
  FunctionId declared = exporter.module.findFunction(name.name);
  Node callee{NodeKind::Function,
              declared ? context.canonical(exporter.module[declared].type)
                       : signature.encode(context)};
  callee.function = &name;
  Words words{writeFunction(callee)};
  for (Node *operand : node.operands)
    words.push_back(
        write(Opcode::Struct, "% (%)", {typeWord(number), value(operand)}));
  words.push_back(typeWord(callee.type));
  return write(
      Opcode::StructExtract, "%, %",
      {write(Opcode::Apply, "%(*) : %", words, 1, 1), member(number, 0)});
}

Exporter::BodyWriter::Word
Exporter::BodyWriter::writeHasType(const Node &node) {
  TypeId any = context.getModified(
      Modifier::Thick,
      context.getModified(
          Modifier::Any, types.metatypeOf(types.named("Any"), Modifier::None)));
  auto erase = [&](Word metatype) -> Word {
    return write(Opcode::InitExistentialMetatype, "%, %",
                 {metatype, typeWord(any)});
  };
  auto thick = [&](TypeId instance) {
    return typeWord(types.metatypeOf(instance, Modifier::Thick));
  };
  Word actual =
           erase(instanceTypeOf(context, node[0]->type)
                     ? value(node[0])
                     : write(Opcode::ValueMetatype, "%, %",
                             {thick(types.rules.objectTypeOf(node[0]->type)),
                              value(node[0])})),
       wanted = erase(write(Opcode::Metatype, "%",
                            thick(types.argumentsIn(node.substitutions)[0])));
  return write(
      Opcode::Builtin, "%(%, %) : %",
      {{OperandKind::String, context.getName("is_same_metatype").index},
       actual,
       wanted,
       typeWord(types.flag)});
}

Exporter::BodyWriter::Word Exporter::BodyWriter::writeOther(const Node &node) {
  PhraseView written = context.view(*node.phrase);
  Words operands;
  for (Node *operand : node.operands)
    operands.push_back(value(operand));
  PhraseBuilder phrase;
  uint32_t numValues = 0, numBlocks = 0;
  for (auto [position, kind, word] :
       llvm::enumerate(written.shape.kinds, written.operands)) {
    phrase.add(written.shape.pieces[position]);
    if (kind == OperandKind::Symbol)
      if (TypeId annotation = written.annotationOf(position);
          annotation || node.is(Opcode::AllocGlobal))
        exporter.declare(NameId(word), annotation ? annotation : types.unit,
                         node.client);
    if (kind == OperandKind::Value)
      add(phrase, operands[numValues++]);
    else if (kind == OperandKind::Block)
      add(phrase, ahead(++numBlocks));
    else
      phrase.add(kind,
                 holdsType(kind)
                     ? exporter
                           .writtenTypeOf(TypeId(word),
                                          kind == OperandKind::Type ||
                                              kind == OperandKind::Annotation)
                           .index
                     : word);
  }
  phrase.add(written.shape.pieces.back());
  bool isPair = node.is(Opcode::BeginCowMutation);
  ValueId first =
      write(node.opcode, phrase, numBlocks || !node.type ? 0 : 1 + isPair);
  if (numBlocks)
    return joinOutcomes(types.rules.elementOf(node.type, 0), {}, true);
  return isPair
             ? write(Opcode::Tuple, "(%, %)", {first, ValueId(first.index + 1)})
             : first;
}

Exporter::BodyWriter::Word Exporter::BodyWriter::writeNode(Node &node) {
  using enum NodeKind;
  TypeId subject = node.operands.empty()
                       ? TypeId()
                       : types.rules.objectTypeOf(node[0]->type);
  bool isOfTuple = subject && context[subject].is(TypeKind::Tuple),
       isOfAddress = subject && types.rules.isAddress(node[0]->type);
  auto enumCase = [&] { return member(subject, node.index, "!enumelt"); };
  // The reader works out a part's type, and may spell it in another way.
  auto retyped = [&](Word part) -> Word {
    if (!context[node.type].has(HasLowering))
      return part;
    return write(types.rules.isAddress(node.type)
                     ? Opcode::UncheckedAddrCast
                     : Opcode::UncheckedBitwiseCast,
                 "% to %", {part, typeWord(node.type)});
  };
  Words words;
  switch (node.kind) {
  case Builtin:
    words.emplace_back(OperandKind::String, node.name.index);
    if (node.substitutions)
      words.emplace_back(
          OperandKind::Substitutions,
          exporter.writtenTypeOf(node.substitutions, false).index);
    for (Node *operand : node.operands)
      words.push_back(value(operand));
    words.push_back(typeWord(node.type));
    return write(Opcode::Builtin, node.substitutions ? "%%(*) : %" : "%(*) : %",
                 words, 1, 1);
  case Math:
    return writeMath(node);
  case Check:
    return node.name
               ? write(Opcode::CondFail, "%, %",
                       {value(node[0]), {OperandKind::String, node.name.index}},
                       0)
               : write(Opcode::CondFail, "%", value(node[0]), 0);
  case Compose: {
    std::optional<ArrayRef<TypeId>> parts = types.partsOf(node.type);
    bool isTuple = context[node.type].is(TypeKind::Tuple),
         hasLabels = isTuple && *parts != context[node.type].children();
    if (!isTuple || hasLabels)
      words.push_back(typeWord(node.type));
    for (auto [index, operand] : llvm::enumerate(node.operands))
      words.push_back(
          parts && (isTuple || !isFormalFunction(context, (*parts)[index]))
              ? value(operand, (*parts)[index])
              : value(operand));
    return write(isTuple ? Opcode::Tuple : Opcode::Struct,
                 isTuple && !hasLabels ? "(*)" : "% (*)", words);
  }
  case Extract:
    if (node[0]->is(Call) && node[0]->call->isCoroutine)
      return ValueId(values[node[0]].index + node.index);
    [[fallthrough]];
  case PartAddress:
    return retyped(write(
        isOfAddress
            ? (isOfTuple ? Opcode::TupleElementAddr : Opcode::StructElementAddr)
            : (isOfTuple ? Opcode::TupleExtract : Opcode::StructExtract),
        "%, %",
        {value(node[0]), isOfTuple ? Word(OperandKind::Number, node.index)
                                   : member(subject, node.index)}));
  case FieldAddress:
    return retyped(write(Opcode::RefElementAddr, "%, %",
                         {value(node[0]), member(subject, node.index)}));
  case Enum:
    words = {typeWord(node.type), member(node.type, node.index, "!enumelt")};
    if (!node.operands.empty())
      words.push_back(value(node[0], types.payloadOf(node.type, node.index)));
    return write(Opcode::Enum, "*", words);
  case Payload:
  case PayloadAddress: {
    Word payload =
        write(node.is(Payload)        ? Opcode::UncheckedEnumData
              : node.has(Initializes) ? Opcode::InitEnumDataAddr
                                      : Opcode::UncheckedTakeEnumDataAddr,
              "%, %", {value(node[0]), enumCase()});
    return types.enumOf(subject)->members[node.index].isBoxed
               ? write(Opcode::UncheckedBitwiseCast, "% to %",
                       {payload, typeWord(node.type)})
               : retyped(payload);
  }
  case InjectCase:
    return write(Opcode::InjectEnumAddr, "%, %", {value(node[0]), enumCase()},
                 0);
  case IsCase:
    return write(
        isOfAddress ? Opcode::SelectEnumAddr : Opcode::SelectEnum,
        "%, case %: %, default %%",
        {value(node[0]),
         enumCase(),
         writeConstant({.kind = Constant, .type = types.flag, .bits = 1}),
         writeConstant({Constant, types.flag}),
         {OperandKind::Annotation, types.flag.index}});
  case Freeze:
    return value(node[0]);
  case Reinterpret:
  case Downcast:
    return value(node[0], node.type);
  case Slot:
    return slots.emplace_back(
        write(Opcode::AllocStack, "%", typeWord(types.pointeeOf(node.type))));
  case IndexAddress:
    words = {value(node[0]),
             write(Opcode::Builtin, "%(%) : %",
                   {{OperandKind::String,
                     context.getName("truncOrBitCast_Int64_Word").index},
                    value(node[1]),
                    typeWord(types.word)})};
    return write(Opcode::IndexAddr, "%, %", words);
  case Load:
    return write(Opcode::Load, "%", value(node[0], types.addressOf(node.type)));
  case Store:
    return write(
        Opcode::Store, "% to %",
        {value(node[0], types.pointeeOf(node[1]->type)), value(node[1])}, 0);
  case CopyAddress:
    return write(Opcode::CopyAddr,
                 std::string(node.has(Takes) ? "[take] " : "") + "% to " +
                     (node.has(Initializes) ? "[init] %" : "%"),
                 {value(node[0]), value(node[1], node[0]->type)}, 0);
  case DestroyAddress:
    return write(Opcode::DestroyAddr, "%", value(node[0]), 0);
  case Retain:
  case Release:
    return write(node.is(Retain) ? Opcode::RetainValue : Opcode::ReleaseValue,
                 "%", value(node[0]), 0);
  case Function:
    return writeFunction(node);
  case Closure:
  case Call:
    return writeApplication(node);
  case Resume:
    words = {ValueId(values[node[0]].index + node[0]->call->yields.size()),
             typeWord(types.unit)};
    return node.has(Aborts) ? write(Opcode::AbortApply, "%", words[0], 0)
                            : write(Opcode::EndApply, "% as %", words);
  case HasType:
    return writeHasType(node);
  case Other:
    return writeOther(node);
  default:
    llvm_unreachable("the node has been expanded, or is written elsewhere");
  }
}

void Exporter::BodyWriter::freeSlots() {
  for (ValueId slot : llvm::reverse(slots))
    write(Opcode::DeallocStack, "%", Word(slot), 0);
}

void Exporter::BodyWriter::writeTerminator(const BasicBlock &block) {
  const Node &node = *block.terminator;
  Word placeholder(OperandKind::Block, 0);
  if (node.is(NodeKind::Branch)) {
    Words words{placeholder};
    for (auto [argument, parameter] :
         llvm::zip(node.operands, block.successors[0]->parameters))
      words.push_back(value(argument, parameter->type));
    branches.emplace_back(body.numOperands(), block.successors[0]);
    write(Opcode::Br, words.size() > 1 ? "%(*)" : "%", words, 0);
  } else if (node.is(NodeKind::CondBranch)) {
    Word condition = value(node[0]);
    for (uint32_t index : {0, 1})
      branches.emplace_back(body.numOperands() + 1 + bool(condition.type) +
                                index,
                            block.successors[index]);
    write(Opcode::CondBr, "%, %, %", {condition, placeholder, placeholder}, 0);
  } else if (node.is(NodeKind::Return)) {
    Word result = value(node[0], type.result),
         error = type.error ? value(node[1], type.error) : result;
    Word throws = type.throws() ? value(node[2]) : result;
    freeSlots();
    if (type.throws()) {
      write(Opcode::CondBr, "%, %, %", {throws, ahead(1), ahead(2)}, 0);
      startBlock();
      type.error ? write(Opcode::Throw, "%", error, 0)
                 : write(Opcode::ThrowAddr, "", {}, 0);
      startBlock();
    }
    write(Opcode::Return, "%", result, 0);
  } else {
    write(Opcode::Unreachable, "", {}, 0);
  }
}

const Body *Exporter::BodyWriter::run() {
  for (const BasicBlock *block : graph.blocks) {
    local.clear();
    firstBlocks[block->id] = body.numBlocks();
    ValueId next = startBlock(llvm::to_vector(
        llvm::map_range(block->parameters, std::mem_fn(&Node::type))));
    for (Node *parameter : block->parameters)
      values[parameter] = ValueId(next.index++);
    // The slots come first, so that all else on the stack is within them.
    for (bool isSlot : {true, false})
      for (Node *node : block->nodes)
        if (node->is(NodeKind::Slot) == isSlot && !isWrittenAtUses(*node)) {
          origin = node->origin.op ? node->origin : origin;
          ValueId result(writeNode(*node).bits);
          values[node] = result;
        }
    origin = block->terminator->origin.op ? block->terminator->origin : origin;
    writeTerminator(*block);
  }
  for (auto [position, target] : branches)
    body.setOperand(position, firstBlocks[target->id]);
  return body.finish();
}

/// Only this module's functions and the public ones of others can be named.
Node *Exporter::localize(Optimizer &optimizer, NodeBuilder &builder,
                         const Node &application) {
  const Node *callee =
      application.is(NodeKind::Function) ? &application : application[0];
  if (!callee->is(NodeKind::Function) ||
      callee->function->kind != FunctionName::Kind::Symbol ||
      module.findFunction(callee->function->name) ||
      (callee == &application) == bool(signatureOf(context, callee->type)))
    return nullptr;
  absl::StatusOr<Implementation> target = specializer.resolve(
      *callee->function,
      optimizer.types.argumentsIn(application.substitutions));
  if (!target.ok() || !target->function->body || target->specializedType ||
      (application.substitutions &&
       context[application.substitutions].has(HasLocalArchetype)) ||
      !llvm::is_contained({Linkage::Shared, Linkage::Private, Linkage::Hidden},
                          target->function->linkage))
    return nullptr;
  const Routine &routine = optimizer.routineOf(*target);
  if (!routine.graph || routine.type->isCoroutine)
    return nullptr;

  bool isGeneric = application.substitutions &&
                   context[application.substitutions].has(HasParameter);
  if (!copies.contains(&routine)) {
    FunctionType type = *FunctionType::decode(context, routine.type->callee);
    type.removeAttribute(context, Modifier::Convention);
    type.attributes.push_back(names::conventionThin);
    type.signature = isGeneric ? optimizer.options.signature : TypeId();
    Function copy = copies[&routine] = {
        {freshName(context[target->function->name] + "_copy"),
         context.canonical(type.encode(context)), Linkage::Private}};
    add(optimizer, copy, *copyGraph(optimizer.types, *routine.graph));
  }
  Node *reference = builder.function({copies[&routine], &module});
  if (callee == &application)
    return builder.reinterpret(reference, callee->type);
  Node changed = application;
  changed.operands[0] = reference;
  changed.substitutions =
      isGeneric ? context.getList(optimizer.types.parameters()) : TypeId();
  return builder.add(changed);
}

/// Leaves only closures that own their captures, and take indirect ones from
/// memory.
static Node *spellOutClosure(NodeBuilder &builder, Node closure) {
  Types &types = builder.types;
  bool borrows = closure.has(OnStack);
  if (borrows)
    builder.retain(closure[0]);
  for (auto [capture, passed] :
       llvm::zip(llvm::reverse(llvm::drop_begin(closure.operands)),
                 llvm::reverse(closure.call->arguments)))
    if (!types.rules.isAddress(capture->type)) {
      if (borrows)
        builder.retain(capture);
      if (isPassedIn(passed))
        capture = builder.spill(capture);
    } else if (borrows && isPassedIn(passed)) {
      Node *copy = builder.slot(types.pointeeOf(capture->type));
      builder.copy(std::exchange(capture, copy), copy, Initializes);
    }
  return builder.reinterpret(
      builder.closure(closure[0], ArrayRef(closure.operands).drop_front(),
                      types.argumentsIn(closure.substitutions)),
      closure.type);
}

void Exporter::add(Optimizer &optimizer, Function function, Graph &graph) {
  Types &types = optimizer.types;
  taken.insert(function.name);
  expandArrays(types, graph);
  removeDeadNodes(graph);
  NodeBuilder builder(types, graph);
  auto replaceNodes = [&](function_ref<Node *(Node &)> replacementOf) {
    builder.rewrite([&](Node *node) {
      Node *replacement = replacementOf(*node);
      if (replacement)
        Graph::replace(node, replacement);
      return replacement != nullptr;
    });
    graph.commit();
  };
  replaceNodes([&](Node &node) {
    return node.is(NodeKind::Function) || node.is(NodeKind::Call) ||
                   node.is(NodeKind::Closure)
               ? localize(optimizer, builder, node)
               : nullptr;
  });
  // Inlining may have left the stack out of order.
  replaceNodes([&](Node &node) {
    return node.is(NodeKind::Closure) ? spellOutClosure(builder, node)
           : node.is(NodeKind::EndClosure)
               ? builder.add(NodeKind::Release, {}, stripConversions(node[0]))
               : nullptr;
  });
  function.body =
      BodyWriter(*this, types, graph, *types.callOf(function.type)).run();
  function.type = writtenTypeOf(function.type);
  functions.push_back(function);
}
