// Writes modules and witnesses as JSON.

#include "Json.h"
#include "witness/IR/ItemRuns.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"

using namespace witness;
using llvm::json::OStream;

llvm::json::Value witness::toJson(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

static llvm::json::Value orNull(StringRef text) {
  return text.empty() ? nullptr : toJson(text);
}

void witness::writeJsonDocument(raw_ostream &os,
                                function_ref<void(OStream &)> fill) {
  OStream json(os, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("version", 1);
    fill(json);
  });
  os << '\n';
}

static void writeReference(OStream &json, const Context &context, NameId symbol,
                           TypeId type) {
  json.attribute("symbol", toJson(context[symbol]));
  json.attribute("name", toJson(demangledName(context[symbol])));
  json.attribute("type", toJson(spell(context, type)));
}

static void writeModuleName(OStream &json, Provider &provider) {
  NameId name = provider.swiftModule();
  json.attribute("module", orNull(name ? provider.context[name] : ""));
}

static void writeConfiguration(OStream &json, const Witness &witness,
                               Provider &owner) {
  Context &context = owner.context;
  const Configuration &configuration = witness.configuration;
  SmallVector<std::string> names = parameterNames(witness, owner);
  json.attribute("kind", spell(configuration.kind));
  json.attribute("parameters",
                 llvm::json::Array(context[configuration.parameters]));
  json.attributeArray("parameterNames", [&] {
    for (uint32_t index : context[configuration.parameters])
      json.value(orNull(index < names.size() ? names[index] : ""));
  });
  json.attribute("results", llvm::json::Array(context[configuration.results]));
  json.attribute("signature",
                 orNull(configuration.signature
                            ? spell(context, configuration.signature)
                            : ""));
}

void witness::writeWitness(OStream &json, const Witness &witness,
                           Provider &owner, SymbolNamer *namer) {
  Context &context = owner.context;
  json.object([&] {
    json.attribute("file", orNull(owner.file));
    if (namer) {
      writeModuleName(json, owner);
      json.attribute("symbol",
                     orNull(namer->witnessSymbol(witness, owner).value_or("")));
    }
    json.attributeObject("original", [&] {
      writeReference(json, context, witness.original.name,
                     witness.original.type);
    });
    writeConfiguration(json, witness, owner);
    json.attribute("linkage", spell(witness.effectiveLinkage()));
    json.attribute("serialized", witness.isSerialized);
    json.attribute("definition", witness.isDefinition);
    for (DerivativeKind kind : derivativeKinds) {
      json.attributeObject(spell(kind), [&] {
        json.attribute("origin", spell(originOf(witness, kind, owner)));
        if (const FunctionRef &derivative = witness.derivative(kind))
          writeReference(json, context, derivative.name, derivative.type);
      });
    }
  });
}

static void writeSymbol(OStream &json, const Context &context,
                        const Symbol &symbol, Linkage linkage) {
  json.object([&] {
    writeReference(json, context, symbol.name, symbol.type);
    json.attribute("linkage", spell(linkage));
    json.attribute("hasBody", symbol.body != nullptr);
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
  SymbolNamer namer(path);
  auto forEach = [&](ItemKind kind, function_ref<void(uint32_t)> write) {
    for (const Item &item : module.items()) {
      prefetchAfter(module, item);
      if (item.kind == kind)
        write(item.index);
    }
  };

  writeJsonDocument(os, [&](OStream &json) {
    writeModuleName(json, provider);
    json.attribute("stage", orNull(spell(module.stage)));
    json.attributeArray("witnesses", [&] {
      forEach(ItemKind::Witness, [&](uint32_t index) {
        writeWitness(json, module[WitnessId(index)], provider, &namer);
      });
    });
    json.attributeArray("functions", [&] {
      forEach(ItemKind::Function, [&](uint32_t index) {
        const Function &function = module[FunctionId(index)];
        writeSymbol(json, context, function, function.effectiveLinkage());
      });
    });
    json.attributeArray("globals", [&] {
      for (const Global &global : module.globals())
        writeSymbol(json, context, global,
                    resolveDefault(global.linkage, true));
    });
  });
}
