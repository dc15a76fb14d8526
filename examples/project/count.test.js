import assert from "node:assert/strict";
import { test } from "node:test";
import { countWords } from "./count.js";

test("counts words whatever their case", () => assert.deepEqual(countWords("Sand, sand, port"), { sand: 2, port: 1 }));
test("finds no words in punctuation", () => assert.deepEqual(countWords("?!"), {}));
