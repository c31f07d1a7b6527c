/* Only the prefixes and the opcode are decoded, since the processor finds each instruction's end.
 */
#include "instruction.h"

#include <stdbool.h>

static bool is_prefix(unsigned char byte)
{
    switch (byte) {
    case 0x26: /* segments */
    case 0x2e:
    case 0x36:
    case 0x3e:
    case 0x64:
    case 0x65:
    case 0x66: /* operand size */
    case 0x67: /* address size */
    case 0xf0: /* lock */
    case 0xf2: /* repne */
    case 0xf3: /* rep */
        return true;
    default:
        return (byte & 0xf0) == 0x40; /* REX */
    }
}

enum instruction_kind instruction_classify(const unsigned char *code, size_t size)
{
    bool repeats = false;

    for (; size > 0 && is_prefix(*code); code++, size--) {
        if (*code == 0xf0)
            return INSTRUCTION_LOCKED;
        repeats |= *code == 0xf2 || *code == 0xf3;
    }
    if (size > 0 && repeats && *code >= 0xa4 && *code <= 0xaf)
        return INSTRUCTION_REPEATED;
    if (size < 2)
        return INSTRUCTION_PLAIN;
    /* The top two bits of the ModRM byte are both set when the operand is a register. */
    if ((code[0] == 0x86 || code[0] == 0x87) && code[1] >> 6 != 3)
        return INSTRUCTION_LOCKED;
    return code[0] == 0x0f && code[1] == 0x05 ? INSTRUCTION_SYSTEM_CALL : INSTRUCTION_PLAIN;
}
