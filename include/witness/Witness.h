// All that a compiler frontend needs. Link with Witness::Frontend.

#ifndef WITNESS_WITNESS_H
#define WITNESS_WITNESS_H

#include "witness/Frontend/ForSwiftc.h"
#include "witness/Frontend/Minimize.h"
#include "witness/Frontend/ModuleEditor.h"
#include "witness/IR/Builders/Cloner.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Text/Printer.h"
#include "witness/Transform/SymbolUses.h"

#endif // WITNESS_WITNESS_H
