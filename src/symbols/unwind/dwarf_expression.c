// SPDX-License-Identifier: MIT
/* The operations of DWARF 5, section 2.5, as far as section 6.4.2 allows them. */
#include "symbols/unwind/dwarf_expression.h"

#include <dwarf.h>

/* Real expressions have a dozen operations and no loops. */
#define MOST_STEPS 256
#define MOST_DEPTH 32
/* A branch counts from the end of its opcode and its 16-bit operand. */
#define BRANCH_SIZE 3

/* As with a cursor, a fault yields zero and sets `failed` for good. */
struct evaluator {
	const struct expression_input *input;
	uint64_t stack[MOST_DEPTH];
	size_t depth;
	bool failed;
};

static uint64_t fault(struct evaluator *evaluator)
{
	evaluator->failed = true;
	return 0;
}

static void push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->depth == MOST_DEPTH)
		fault(evaluator);
	else
		evaluator->stack[evaluator->depth++] =
			value & word_mask(evaluator->input->arch->word_size);
}

static uint64_t pop(struct evaluator *evaluator)
{
	return evaluator->depth ? evaluator->stack[--evaluator->depth] : fault(evaluator);
}

static uint64_t pick(struct evaluator *evaluator, uint64_t index)
{
	return index < evaluator->depth ? evaluator->stack[evaluator->depth - 1 - index]
					: fault(evaluator);
}

/* Moves the top entry down below the `count` - 1 that follow it. */
static void rotate(struct evaluator *evaluator, size_t count)
{
	uint64_t top = pick(evaluator, 0), *lowest;

	if (evaluator->depth < count) {
		fault(evaluator);
		return;
	}
	lowest = &evaluator->stack[evaluator->depth - count];
	memmove(lowest + 1, lowest, (count - 1) * sizeof(*lowest));
	*lowest = top;
}

static int64_t as_signed(const struct evaluator *evaluator, uint64_t value)
{
	return evaluator->input->arch->word_size == 8 ? (int64_t)value : (int32_t)value;
}

static uint64_t read_register(struct evaluator *evaluator, uint64_t column)
{
	const struct expression_input *input = evaluator->input;
	uint64_t value;

	return register_get(input->registers, slot_of(input->arch, column), &value)
		       ? value
		       : fault(evaluator);
}

static uint64_t read_memory(struct evaluator *evaluator, uint64_t address, uint64_t size)
{
	uint64_t value;

	if (size != 1 && size != 2 && size != 4 && size != 8)
		return fault(evaluator);
	return stack_read(evaluator->input->stack, address, (size_t)size, &value)
		       ? value
		       : fault(evaluator);
}

static uint64_t compare(struct evaluator *evaluator, uint8_t atom, int64_t a, int64_t b)
{
	switch (atom) {
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return a < b;
	case DW_OP_le:
		return a <= b;
	case DW_OP_gt:
		return a > b;
	case DW_OP_ge:
		return a >= b;
	default:
		return fault(evaluator);
	}
}

static uint64_t apply_binary(struct evaluator *evaluator, uint8_t atom)
{
	uint64_t b = pop(evaluator), a = pop(evaluator);
	int64_t signed_a = as_signed(evaluator, a), signed_b = as_signed(evaluator, b);

	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (signed_b == -1) /* The lowest number would trap. */
			return -a;
		return signed_b ? (uint64_t)(signed_a / signed_b) : fault(evaluator);
	case DW_OP_mod:
		return b ? a % b : fault(evaluator);
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_a >> MIN(b, 63));
	default:
		return compare(evaluator, atom, signed_a, signed_b);
	}
}

/* Carries out an operation that ends by pushing a value, and returns that. */
static uint64_t compute(struct evaluator *evaluator, const Dwarf_Op *op)
{
	uint64_t value;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return (uint64_t)op->atom - DW_OP_lit0;
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return op->number;
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return read_register(evaluator, (uint64_t)op->atom - DW_OP_breg0) + op->number;
	switch (op->atom) {
	case DW_OP_bregx:
		return read_register(evaluator, op->number) + op->number2;
	case DW_OP_call_frame_cfa:
		return evaluator->input->cfa ? evaluator->input->cfa : fault(evaluator);
	case DW_OP_dup:
		return pick(evaluator, 0);
	case DW_OP_over:
		return pick(evaluator, 1);
	case DW_OP_pick:
		return pick(evaluator, op->number);
	case DW_OP_deref:
		return read_memory(evaluator, pop(evaluator), evaluator->input->arch->word_size);
	case DW_OP_deref_size:
		return read_memory(evaluator, pop(evaluator), op->number);
	case DW_OP_plus_uconst:
		return pop(evaluator) + op->number;
	case DW_OP_neg:
		return -pop(evaluator);
	case DW_OP_not:
		return ~pop(evaluator);
	case DW_OP_abs:
		value = pop(evaluator);
		return as_signed(evaluator, value) < 0 ? -value : value;
	default:
		return apply_binary(evaluator, op->atom);
	}
}

/* The index of the operation that the branch at `from` leads to, or `count` for the end. */
static size_t branch(struct evaluator *evaluator, const Dwarf_Op *ops, size_t count, size_t from)
{
	uint64_t target = ops[from].offset + BRANCH_SIZE + (uint64_t)(int16_t)ops[from].number;

	for (size_t i = 0; i < count; i++)
		if (ops[i].offset == target && ops[i].atom != DW_OP_call_frame_cfa)
			return i;
	if ((int64_t)target < (int64_t)ops[count - 1].offset)
		fault(evaluator);
	return count;
}

bool dwarf_expression_evaluate(const Dwarf_Op *ops, size_t count,
			       const struct expression_input *input, uint64_t *result)
{
	struct evaluator evaluator = { .input = input, .failed = count > MOST_STEPS };

	for (size_t next = 0, steps = 0; next < count && !evaluator.failed; steps++) {
		const Dwarf_Op *op = &ops[next++];

		if (steps == MOST_STEPS)
			return false;
		switch (op->atom) {
		case DW_OP_nop:
			break;
		case DW_OP_drop:
			pop(&evaluator);
			break;
		case DW_OP_swap:
			rotate(&evaluator, 2);
			break;
		case DW_OP_rot:
			rotate(&evaluator, 3);
			break;
		case DW_OP_bra:
		case DW_OP_skip:
			if (op->atom == DW_OP_skip || pop(&evaluator))
				next = branch(&evaluator, ops, count, next - 1);
			break;
		default:
			push(&evaluator, compute(&evaluator, op));
		}
	}
	*result = pop(&evaluator);
	return !evaluator.failed;
}
