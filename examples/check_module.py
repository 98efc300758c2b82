#!/usr/bin/env python3
"""Verifies a module through the C API: check_module.py LIBRARY MODULE"""

import os
import sys
from ctypes import CDLL, c_bool, c_char_p, c_size_t, c_void_p

lib = CDLL(sys.argv[1])
lib.witnessStatusCreate.restype = c_void_p
lib.witnessContextCreate.restype = c_void_p
lib.witnessModuleLoad.restype = c_void_p
lib.witnessModuleNumWitnesses.restype = c_size_t
lib.witnessStatusMessage.restype = c_char_p

status = c_void_p(lib.witnessStatusCreate())
context = c_void_p(lib.witnessContextCreate())
module = c_void_p(lib.witnessModuleLoad(context, os.fsencode(sys.argv[2]), status))
lib.witnessModuleVerify(module, c_bool(False), status)
count = lib.witnessModuleNumWitnesses(module, status)
error = lib.witnessStatusMessage(status).decode()
lib.witnessModuleDestroy(module)
lib.witnessContextDestroy(context)
lib.witnessStatusDestroy(status)

if error:
    sys.exit(error)
print(f"valid; witnesses: {count}")
