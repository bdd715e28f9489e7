import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { Corpus } from "bitray";
import { refusal } from "./support.js";

const corpus = Corpus.cpu();

test("the module has every case that has golden hashes", () => {
    const [, ...lines] = readFileSync(new URL("../../oracle/golden.txt", import.meta.url), "utf8").trim().split("\n");
    assert.deepEqual(new Set(Corpus.cases()), new Set(lines.map((line) => line.split(" ")[0])));
});

test("an unknown case does not pass", () => assert.rejects(corpus.verify("nothing"), refusal(/one of/)));

for (const name of Corpus.cases()) test(`${name} has its golden hashes`, () => corpus.verify(name));
