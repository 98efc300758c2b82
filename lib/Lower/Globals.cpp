// Lowered code has its own copy of each global, so it takes only constants.

#include "ModuleLowering.h"
#include "witness/Runtime/Runtime.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;
using namespace witness::lower;

/// Those that Swift's runtime defines in C++.
std::optional<Word> ModuleLowering::findRuntimeGlobal(ValueWriter &user,
                                                      StringRef name) {
  StringRef className =
      llvm::StringSwitch<StringRef>(name)
          .Case("_swiftEmptyArrayStorage", "__EmptyArrayStorage")
          .Case("_swiftEmptyDictionarySingleton", "__EmptyDictionarySingleton")
          .Case("_swiftEmptySetSingleton", "__EmptySetSingleton")
          .Default("");
  if (className.empty() && name != "_swift_stdlib_Hashing_parameters")
    return std::nullopt;
  // The table of an empty dictionary follows its fields.
  constexpr uint32_t tailSize = 32;
  TypeId type = className.empty() ? TypeId() : types.named(className);
  uint32_t size = (type ? layouts.objectOf(type).size : 0) + tailSize;
  Word address = Word::pointer(globalName("global " + name)),
       token = Word::pointer(globalName("token " + name)),
       descriptor = Word::zero(pointerType);
  if (type)
    descriptor.text =
        ("getelementptr (i8, " + descriptorOf(user, type).typed() + ", i64 " +
         Twine(WitnessRtIsOwn) + ")")
            .str();
  writer.declare(address.text, address.text + " = internal global { ptr, [" +
                                   Twine(size) + " x i8] } { " +
                                   descriptor.typed() + ", [" + Twine(size) +
                                   " x i8] zeroinitializer }, align 16");
  if (std::optional<Provided<Function>> initializer = program.findFunction(
          context.getName(("witness_initialize" + name).str()), nullptr)) {
    writer.declare(token.text,
                   token.text + " = internal global i64 0, align 8");
    user.callRuntime(
        RuntimeFunction::Once,
        {token, addressOf(user, optimizer.routineOf({*initializer})), address});
  }
  return address;
}

/// Whether a value of the type may hold one for which `isWanted` holds.
static bool mayHold(opt::Types &types, TypeId type,
                    function_ref<bool(TypeId)> isWanted) {
  SmallVector<TypeId> parts{type};
  auto add = [&](TypeId part) {
    if (part && !llvm::is_contained(parts, part))
      parts.push_back(part);
  };
  for (size_t next = 0; next < parts.size(); ++next) {
    TypeId part = parts[next];
    const Aggregate *aggregate = types.specializer.isFromLibrary(part)
                                     ? nullptr
                                     : types.rules.aggregateOf(part);
    if (next == limits::typeDepth || types.isExistential(part) ||
        isWanted(part))
      return true;
    llvm::for_each(types.context[part].children(), add);
    for (const StoredMember &member :
         aggregate ? aggregate->members : ArrayRef<StoredMember>())
      add(member.type);
  }
  return false;
}

static bool refersToVariable(opt::Types &types, TypeId type) {
  TypeNode node = types.context[type];
  return types.specializer.isFromLibrary(type)
             ? node.is(TypeKind::Named) &&
                   types.context[node.name()].starts_with("UnsafeMutable")
             : types.specializer.isClass(type);
}

bool ModuleLowering::mayCaptureVariable(TypeId type,
                                        const opt::Graph &initializer) {
  bool mayMakeVariable = false;
  initializer.forEachNode([&](const opt::Node *node) {
    mayMakeVariable |=
        node->is(opt::NodeKind::Call) || node->is(Opcode::AllocBox) ||
        node->is(Opcode::AllocRef) || node->is(Opcode::AllocRefDynamic);
  });
  return mayMakeVariable && mayHold(types, type, [&](TypeId part) {
           return isFunctionType(context, part);
         });
}

static bool isMentionedIn(const Context &context, const Function &function,
                          NameId global) {
  return function.body &&
         llvm::any_of(
             function.body->instructions, [&](const Instruction &instruction) {
               return context.view(*function.body, instruction).symbol() ==
                      global;
             });
}

/// Lists the numbers of a static initializer, which are the leaves of its
/// value.
static bool collectNumbers(const Context &context, const TypedBody &body,
                           const Op *op, SmallVectorImpl<Scalar> &numbers) {
  if (!op || numbers.size() > limits::loweredScalars)
    return false;
  if (op->is(OpKind::Struct) || op->is(OpKind::Tuple))
    return llvm::all_of(op->operands, [&](const OpOperand &part) {
      return collectNumbers(context, body, body.definitionOf(part), numbers);
    });
  std::optional<Scalar> number =
      op->is(OpKind::Literal) ? Scalar::ofLiteral(context, body.phraseOf(*op))
                              : std::nullopt;
  if (number)
    numbers.push_back(*number);
  return number.has_value();
}

absl::StatusOr<Word>
ModuleLowering::defineGlobal(const Provided<Global> &global) {
  auto refuse = [&](const Twine &reason) {
    return absl::UnimplementedError(
        ("the global " + quoteSymbol(context[global->name]) + " " + reason)
            .str());
  };
  TypeId type = specializer.resolveWritten(global->type, global.module);
  // A builtin word is the token of a `once`.
  bool isUsers =
      global.module && !libraryNameOf(*global.module) && type != types.word;
  if (!global->body && isExternal(global->linkage))
    return refuse("has no definition");
  if (isUsers && !context.view(global->attributes).has(Flag::Let))
    return refuse("is a variable, which lowered code cannot share with Swift; "
                  "make it a 'let' or a parameter");
  if (isUsers && mayHold(types, type, [&](TypeId part) {
        return refersToVariable(types, part);
      }))
    return refuse(
        "may refer to an object, which lowered code cannot share with Swift");
  if (FunctionId main = isUsers && !global->body ? global.module->findFunction(
                                                       context.getName("main"))
                                                 : FunctionId();
      main && isMentionedIn(context, (*global.module)[main], global->name))
    return refuse("is set by top-level code; move it to a file that has none");
  const MemoryLayout &layout = layouts.of(type);
  const absl::StatusOr<std::vector<Leaf>> &parts = leaves.of(layout);
  if (!parts.ok())
    return parts.status();

  SmallVector<Scalar> numbers;
  if (global->body) {
    absl::StatusOr<const Instance *> instance =
        specializer.instantiate(global.item, global.module);
    if (!instance.ok())
      return instance.status();
    const TypedBody &body = (*instance)->body;
    if (body.ops().empty() ||
        !collectNumbers(context, body, &body.ops().back(), numbers) ||
        numbers.size() != parts->size())
      return refuse("has a static initializer that is more than numbers");
  }
  std::string bytes(layout.size, '\0'), name = writer.freshName("global");
  for (auto [leaf, number] : llvm::zip(*parts, numbers))
    llvm::StoreIntToMemory(number.asBits(),
                           reinterpret_cast<uint8_t *>(&bytes[leaf.offset]),
                           leaf.type.size());
  writer.declare(name, name + " = internal global " + spellBytes(bytes) +
                           ", align " + Twine(layout.alignment));
  return Word::pointer(name);
}

Word ModuleLowering::addressOfGlobal(ValueWriter &user, NameId name,
                                     const Module *client) {
  std::optional<Provided<Global>> global = program.findGlobal(name, client);
  if (std::optional<Word> address =
          global && global->item.body
              ? std::nullopt
              : findRuntimeGlobal(user, global ? linkNameOf(global->item)
                                               : context[name]))
    return *address;
  if (!global)
    global = {Global{{name, {}, Linkage::PublicExternal}}, client};
  auto [entry, isNew] = globals.try_emplace({name, global->module});
  if (isNew)
    entry->second = defineGlobal(*global);
  if (!entry->second.ok())
    user.fail(messageOf(entry->second.status()));
  return entry->second.value_or(Word::zero(pointerType));
}
