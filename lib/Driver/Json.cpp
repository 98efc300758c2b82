// Writes modules and witnesses as JSON.

#include "Json.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Describe.h"
#include "witness/Support/Parallel.h"
#include "witness/Support/Turns.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using llvm::json::OStream;

static constexpr unsigned indentSize = 2;

llvm::json::Value witness::toJson(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

static llvm::json::Value orNull(StringRef text) {
  return text.empty() ? nullptr : toJson(text);
}

void witness::writeJsonDocument(raw_ostream &os,
                                function_ref<void(OStream &)> fill) {
  OStream json(os, indentSize);
  json.object([&] {
    json.attribute("version", 1);
    fill(json);
  });
  os << '\n';
}

/// Whether the text is valid UTF-8 in which nothing needs an escape.
static bool isVerbatim(StringRef text) {
  // With no early exit, the loop is vectorized.
  uint8_t needsEscape = 0, allBits = 0;
  for (uint8_t byte : text.bytes()) {
    needsEscape |= (byte < ' ') | (byte == '"') | (byte == '\\');
    allBits |= byte;
  }
  if (needsEscape || allBits < 0x80)
    return !needsEscape;
  // Mostly a few `τ`.
  auto isAscii = [](char c) { return llvm::isASCII(c); };
  for (const char *at = text.begin(); at != text.end();) {
    const char *run = std::find_if_not(at, text.end(), isAscii);
    at = std::find_if(run, text.end(), isAscii);
    if (!llvm::json::isUTF8({run, size_t(at - run)}))
      return false;
  }
  return true;
}

/// For symbols and types, which are most of the output. A json::Value copies,
/// checks and escapes them byte by byte. With one, JSON of 10,000 witnesses
/// takes 21% longer.
static void writeLongText(OStream &json, StringRef key, StringRef text) {
  if (!isVerbatim(text))
    return json.attribute(key, toJson(text));
  json.attributeBegin(key);
  json.rawValue([&](raw_ostream &os) { os << '"' << text << '"'; });
  json.attributeEnd();
}

static void writeIndices(OStream &json, StringRef key,
                         ArrayRef<uint32_t> indices) {
  json.attributeArray(key, [&] {
    for (uint32_t index : indices)
      json.value(index);
  });
}

static void writeModuleName(OStream &json, Provider &provider) {
  NameId name = provider.swiftModule();
  json.attribute("module", orNull(name ? provider.context[name] : ""));
}

namespace {
/// Writes the objects for what one module holds. It does not add to the context
/// if the owner has all of the module, and knows its name.
class EntityWriter {
public:
  EntityWriter(OStream &json, Provider &owner)
      : json(json), owner(owner), context(owner.context) {}

  /// Without `symbol`, it leaves out the module too.
  void write(const Witness &witness, std::optional<StringRef> symbol);
  void write(const Symbol &symbol, Linkage linkage);

private:
  void writeReference(NameId symbol, TypeId type);
  void writeConfiguration(const Witness &witness);

  OStream &json;
  Provider &owner;
  const Context &context;
  Demangler demangler{SymbolForms::Linker};
};
} // namespace

void EntityWriter::writeReference(NameId symbol, TypeId type) {
  writeLongText(json, "symbol", context[symbol]);
  llvm::SmallString<256> name;
  if (!demangler.appendText(context[symbol], mangle::Wording::Labels, name))
    name = context[symbol];
  writeLongText(json, "name", name);
  TextBuffer spelling;
  appendType(context, type, spelling);
  writeLongText(json, "type", spelling.text());
}

void EntityWriter::writeConfiguration(const Witness &witness) {
  const Configuration &configuration = witness.configuration;
  SmallVector<std::string> names = parameterNames(witness, owner);
  json.attribute("kind", spell(configuration.kind));
  writeIndices(json, "parameters", context[configuration.parameters]);
  json.attributeArray("parameterNames", [&] {
    for (uint32_t index : context[configuration.parameters])
      json.value(orNull(index < names.size() ? names[index] : ""));
  });
  writeIndices(json, "results", context[configuration.results]);
  json.attribute("signature",
                 orNull(configuration.signature
                            ? spell(context, configuration.signature)
                            : ""));
}

void EntityWriter::write(const Witness &witness,
                         std::optional<StringRef> symbol) {
  json.object([&] {
    json.attribute("file", orNull(owner.file));
    if (symbol) {
      writeModuleName(json, owner);
      json.attribute("symbol", orNull(*symbol));
    }
    json.attributeObject("original", [&] {
      writeReference(witness.original.name, witness.original.type);
    });
    writeConfiguration(witness);
    json.attribute("linkage", spell(witness.effectiveLinkage()));
    json.attribute("serialized", witness.isSerialized);
    json.attribute("definition", witness.isDefinition);
    for (DerivativeKind kind : derivativeKinds) {
      json.attributeObject(spell(kind), [&] {
        json.attribute("origin", spell(originOf(witness, kind, owner)));
        if (const FunctionRef &derivative = witness.derivative(kind))
          writeReference(derivative.name, derivative.type);
      });
    }
  });
}

void EntityWriter::write(const Symbol &symbol, Linkage linkage) {
  json.object([&] {
    writeReference(symbol.name, symbol.type);
    json.attribute("linkage", spell(linkage));
    json.attribute("hasBody", symbol.body != nullptr);
  });
}

/// Empty if it is not known.
static std::string symbolOf(const Witness &witness, Provider &owner,
                            SymbolNamer &namer) {
  return namer.witnessSymbol(witness, owner).value_or("");
}

void witness::writeWitness(OStream &json, const Witness &witness,
                           Provider &owner, SymbolNamer *namer) {
  std::optional<std::string> symbol;
  if (namer)
    symbol = symbolOf(witness, owner, *namer);
  EntityWriter(json, owner).write(witness, symbol);
}

namespace {
/// Collects objects for an array in a document, indented as they will be there.
class ArrayPart final : raw_ostream {
public:
  ArrayPart() {
    SetBuffered();
    // The depth of the document and of the array.
    json.arrayBegin();
    json.arrayBegin();
  }
  ~ArrayPart() override {
    json.arrayEnd();
    json.arrayEnd();
    flush();
  }

  void moveTo(OStream &document) {
    flush();
    assert(StringRef(text).ends_with("}") && "there must be an object");
    // The document writes what goes before the first element.
    document.rawValue(StringRef(text).drop_front(text.find('{')));
    text.clear();
  }

  OStream json{*this, indentSize};

private:
  void write_impl(const char *bytes, size_t size) override {
    text.append(bytes, size);
  }
  uint64_t current_pos() const override { return text.size(); }

  std::string text;
};
} // namespace

static std::array<TypeId, 1> typesOf(const Symbol &symbol) {
  return {symbol.type};
}
static std::array<TypeId, 3> typesOf(const Witness &witness) {
  return {witness.original.type, witness.jvp.type, witness.vjp.type};
}

/// Loads the types of the next entities. Without it, JSON of 10,000 witnesses
/// takes 5% longer.
template <typename Entity>
static void prefetchTypes(const Context &context, ArrayRef<Entity> rest) {
  constexpr size_t step = 2;
  if (rest.size() <= 2 * step)
    return;
  for (TypeId type : typesOf(rest[2 * step]))
    if (type)
      context.prefetchNode(type);
  for (TypeId type : typesOf(rest[step]))
    if (type)
      context.prefetchChildren(type);
}

/// Calls `write` with an EntityWriter and each of a module's entities, on
/// several threads.
template <typename Entity>
static void writeArray(OStream &document, StringRef key,
                       ArrayRef<Entity> entities, Provider &provider,
                       unsigned threads, const auto &write) {
  constexpr size_t partLength = 256, partsPerThread = 2;
  size_t numParts = llvm::divideCeil(entities.size(), partLength);
  NameId swiftModule = provider.swiftModule();
  std::atomic<size_t> numTaken = 0;
  Turns turns;
  document.attributeArray(key, [&] {
    runOnThreads(threadsFor(numParts, partsPerThread, threads), [&](unsigned) {
      // A provider has caches, so threads cannot share one.
      Provider own(provider.module(), provider.file);
      own.setSwiftModule(swiftModule);
      ArrayPart objects;
      EntityWriter writer(objects.json, own);
      for (size_t part = numTaken++; part < numParts; part = numTaken++) {
        size_t end = std::min((part + 1) * partLength, entities.size());
        for (size_t index = part * partLength; index < end; ++index) {
          prefetchTypes(own.context, entities.drop_front(index));
          write(writer, entities[index]);
        }
        turns.waitFor(part);
        objects.moveTo(document);
        turns.pass();
      }
    });
  });
}

void witness::writeModuleAsJson(const Module &module, Session &session,
                                raw_ostream &os) {
  Context &context = module.context;
  // The session's path may hold the inputs that this module was made of.
  SearchPath path(context, session.diagnostics);
  Provider &provider = path.add(module, "");
  for (Provider *library : session.libraries)
    path.add(library->typeInformation()).setSwiftModule(library->swiftModule());
  // Naming adds to the context, so it cannot be left to the threads.
  SymbolNamer namer(path);
  ArrayRef<Witness> witnesses = module.witnesses();
  std::vector<std::string> symbols;
  for (auto [index, witness] : llvm::enumerate(witnesses)) {
    prefetchTypes(context, witnesses.drop_front(index));
    symbols.push_back(symbolOf(witness, provider, namer));
  }

  unsigned threads = session.options.threads;
  writeJsonDocument(os, [&](OStream &json) {
    writeModuleName(json, provider);
    json.attribute("stage", orNull(spell(module.stage)));
    writeArray(json, "witnesses", witnesses, provider, threads,
               [&](EntityWriter &writer, const Witness &witness) {
                 writer.write(witness, symbols[&witness - witnesses.data()]);
               });
    writeArray(json, "functions", module.functions(), provider, threads,
               [](EntityWriter &writer, const Function &function) {
                 writer.write(function, function.effectiveLinkage());
               });
    writeArray(json, "globals", module.globals(), provider, threads,
               [](EntityWriter &writer, const Global &global) {
                 writer.write(global, resolveDefault(global.linkage, true));
               });
  });
}
