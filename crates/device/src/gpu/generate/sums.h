
// Reductions, each in a fixed order. The whole block calls each of these functions.

#define TEAMS (BLOCK / TEAM)
#define TEAM_NUMBER (THREAD / TEAM)
#define MEMBER (THREAD % TEAM)

// Writes out the sums over all teams of some groups, of which each thread has one sum each.
FUNCTION void merge(const double* totals, u32 groups, GLOBAL double* out, LOCAL double* scratch) {
  const u32 room = SCRATCH / BLOCK;
  UNROLL for (u32 start = 0; start < groups; start += room) {
    const u32 count = groups - start < room ? groups - start : room;
    UNROLL for (u32 g = 0; g < room; g++) {
      if (g < count) scratch[g * BLOCK + THREAD] = totals[start + g];
    }
    BARRIER;
    for (u32 g = TEAM_NUMBER; g < count; g += TEAMS) {
      double sum = 0;
      UNROLL for (u32 team = 0; team < TEAMS; team++) {
        sum += scratch[g * BLOCK + team * TEAM + MEMBER];
      }
      out[(start + g) * TEAM + MEMBER] = sum;
    }
    BARRIER;
  }
}

// Shares out the blocks among the teams, which add up some groups of their slots.
FUNCTION void gather(GLOBAL const double* partials, u32 blocks, double* totals, u32 groups) {
  // The time goes in waiting for memory, so many loads are started together, without branches.
  const u32 batch = groups <= 2 ? 12 : groups <= 4 ? 6 : groups <= 12 ? 3 : 2;
  UNROLL for (u32 g = 0; g < groups; g++) totals[g] = 0;
  for (u32 start = TEAM_NUMBER; start < blocks; start += batch * TEAMS) {
    UNROLL for (u32 g = 0; g < groups; g++) {
      double sum = 0;
      UNROLL for (u32 k = 0; k < batch; k++) {
        const u32 block = start + k * TEAMS;
        const double term = partials[(block < blocks ? block : start) * SLOTS + g * TEAM + MEMBER];
        sum += block < blocks ? term : 0.0;
      }
      totals[g] += sum;
    }
  }
}

#if STAGED
// Adds the block's items to each tile of a Gram matrix of so many rows and columns of tiles.
FUNCTION void gram(GLOBAL const double* left, GLOBAL const double* right, u32 rows, u32 columns,
                   bool lower, GLOBAL double* out, bool is_first, LOCAL double* scratch) {
  const u32 tiles = lower ? rows * (rows + 1) / 2 : rows * columns;
  for (u32 start = 0; start < tiles; start += TEAMS) {
    const bool wanted = start + TEAM_NUMBER < tiles;
    const u32 tile = wanted ? start + TEAM_NUMBER : 0;
    const u32 row = lower ? ((u32)sqrt(8.0 * tile + 1.0) - 1) / 2 : tile / columns;
    const u32 column = tile - (lower ? row * (row + 1) / 2 : row * columns);
    GLOBAL const double* a = left + row * TILE * BLOCK + MEMBER;
    GLOBAL const double* b = right + column * TILE * BLOCK + MEMBER;
    double terms[TEAM] = {0};
    for (u32 item = 0; item < BLOCK; item += TEAM) {
      UNROLL for (u32 k = 0; k < TEAM; k++) {
        terms[k] = fma(a[k / TILE * BLOCK + item], b[k % TILE * BLOCK + item], terms[k]);
      }
    }
    const double sum = fold(terms, scratch);
    GLOBAL double* slot = out + tile * TEAM + MEMBER;
    if (wanted) *slot = is_first ? sum : *slot + sum;
  }
}
#endif

#if FUSED
// Leaves the block's sums, and in the block that ends last adds up those of all.
FUNCTION void conclude(double* totals, GLOBAL double* partials, GLOBAL double* sums,
                       GLOBAL u32* ticket, LOCAL double* scratch) {
  if (BLOCKS > 1) {
    merge(totals, GROUPS, partials + BLOCK_NUMBER * SLOTS, scratch);
    if (!is_last_block(ticket)) return;
    gather(partials, BLOCKS, totals, GROUPS);
  }
  merge(totals, GROUPS, sums, scratch);
}
#elif SLOTS
// Each block adds up one group of the slots that `run` left.
KERNEL void finish(const u64 blocks, GLOBAL const double* partials, GLOBAL double* sums) {
  SHARED double scratch[BLOCK];
  double total;
  gather(partials + BLOCK_NUMBER * TEAM, (u32)blocks, &total, 1);
  merge(&total, 1, sums + BLOCK_NUMBER * TEAM, scratch);
}
#endif

