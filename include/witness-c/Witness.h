// The whole C API. Core.h gives the rules that all of it follows.

#ifndef WITNESS_C_WITNESS_H
#define WITNESS_C_WITNESS_H

#include "witness-c/Body.h"
#include "witness-c/Execution.h"
#include "witness-c/Function.h"
#include "witness-c/Gradcheck.h"
#include "witness-c/Lookup.h"
#include "witness-c/Lower.h"
#include "witness-c/Module.h"

#endif // WITNESS_C_WITNESS_H
