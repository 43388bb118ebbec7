R"CL(
// Reads the lines of one item straight from the source, in BLOCKS blocks of WIDTH lines by four of
// the depth. The chunks of a block run one way or the other.

enum {
  OWN(chunks_across) = OWN(ALONG_DEPTH) ? OWN(WIDTH) : 1,
  OWN(chunks_deep) = OWN(ALONG_DEPTH) ? 1 : 4,
};

typedef struct {
  OWN(line) lines[OWN(BLOCKS)][OWN(chunks_across)];
} OWN(reader);

typedef struct {
  OWN(chunk) of[OWN(BLOCKS)][4];
} OWN(blocks);

INLINE void OWN(open)(PARAMS, OWN(reader)* reader, const job* work, offset_t first_line) {
  UNROLL for (int block = 0; block < OWN(BLOCKS); ++block) {
    UNROLL for (int i = 0; i < OWN(chunks_across); ++i) {
      reader->lines[block][i] = OWN(line_at)(ARGS, work, first_line + OWN(own_line)(block) + i);
    }
  }
}

INLINE void OWN(read)(PARAMS, const OWN(reader)* reader, const job* work, offset_t k,
                      OWN(blocks)* blocks) {
  const offset_t stride = OWN(IS_DENSE) ? 1 : OWN(chunk_stride)(ARGS, work);
  UNROLL for (int j = 0; j < OWN(chunks_deep); ++j) {
    const OWN(depth) depth = OWN(depth_at)(ARGS, work, k + j);
    UNROLL for (int block = 0; block < OWN(BLOCKS); ++block) {
      UNROLL for (int i = 0; i < OWN(chunks_across); ++i) {
        const OWN(line) line = reader->lines[block][i];
        blocks->of[block][i + j] =
            OWN(read_chunk)(OWN(data) + (line.offset + depth.offset), stride,
                            OWN(count_at)(ARGS, line, depth), OWN(ALONG_DEPTH) ? 4 : OWN(WIDTH));
      }
    }
  }
}

// The lines of a block, at one of its four depths.
INLINE real4 OWN(lines_at)(const OWN(blocks)* blocks, int block, int k) {
  const OWN(chunk)* of = blocks->of[block];
  if (!OWN(ALONG_DEPTH)) return OWN(widened)(of[k]);
  real lines[4] = {0};
  UNROLL for (int i = 0; i < OWN(WIDTH); ++i) lines[i] = component(OWN(widened)(of[i]), k);
  return (real4)(lines[0], lines[1], lines[2], lines[3]);
}
)CL"
