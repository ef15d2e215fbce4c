type Mark = "." | ",";

const CURRENCY = /\p{Sc}|^[A-Z]{3}(?=[\s\d-])|(?<=[\s\d])[A-Z]{3}$/gu;

const SPELLINGS: Record<Mark, RegExp> = {
    ".": /^[-+]?(?:\d+\.?\d*|\.\d+|[1-9]\d{0,2}(?:,\d{3}|(?:,\d{3})+\.\d+))(?:e[-+]?\d+)?$/i,
    ",": /^[-+]?(?:\d+,?\d*|,\d+|[1-9]\d{0,2}(?:\.\d{3}|(?:\.\d{3})+,\d+))(?:e[-+]?\d+)?$/i,
};

/** Reads the numbers of one file. Whether 1,234 is about one or about a thousand is learnt from its other numbers. */
export class NumberReader {
    private mark?: Mark;

    /** @param likeAzure The file has Azure's own separator, so a point is a decimal point unless it shows otherwise. */
    constructor(private readonly likeAzure: boolean) {}

    get decided(): boolean {
        return this.mark !== undefined;
    }

    learn(text: string): void {
        const [point, comma] = readingsOf(text);
        if ((point === undefined) !== (comma === undefined)) this.mark ??= point === undefined ? "," : ".";
    }

    /** The number, or else what is wrong with the text. */
    read(text: string): number | string {
        if (this.mark === "." && /^\d{1,15}(?:\.\d+)?$/.test(text)) return Number(text);
        const [point, comma] = readingsOf(text);
        if (point === undefined || comma === undefined || point === comma) {
            return point ?? comma ?? "which is not a number. Use the file as Azure wrote it";
        }
        if (this.mark === ",") return comma;
        if (this.mark === "." || (this.likeAzure && text.includes("."))) return point;
        return `which could be ${point} or ${comma}. Save numbers with four decimals, or use the file as Azure wrote it`;
    }
}

/** With a decimal point, and with a decimal comma. */
function readingsOf(text: string): (number | undefined)[] {
    const bare = text
        .replace(CURRENCY, "")
        .replace(/[\s'’]/g, "")
        .replace(/^\((.*)\)$|^−(.*)/, "-$1$2");
    return ([".", ","] as const).map((mark) => {
        if (!SPELLINGS[mark].test(bare)) return undefined;
        const value = Number(bare.replaceAll(mark === "." ? "," : ".", "").replace(",", "."));
        return Number.isFinite(value) ? value : undefined;
    });
}
