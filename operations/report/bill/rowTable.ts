import { upsert } from "../account";

/** What a row is a charge for. Many rows share one. */
export interface Subject {
    kind: "idle" | "used";
    /** The reservation's ARM id. A VM's row has only a GUID. */
    reservation: string;
    currency: string;
    sku?: string;
    location?: string;
}

/** One date of one file. Its time is set once the whole file has shown the order of day and month. */
export interface FileDate {
    file: number;
    time: number;
}

export interface Row {
    subject: Subject;
    date: FileDate;
    /** A hash of the subject, the resource and the VM. It is the same in every format of export. */
    identity: number;
    hours: number;
    cost: number;
}

const [SUBJECT, DATE, IDENTITY, HOURS, COST, FIELDS] = [0, 1, 2, 3, 4, 5];
const ROWS_A_PAGE = 2 ** 14;

/** The rows that concern reservations, at 40 bytes each: a large fleet has millions. */
export class RowTable {
    length = 0;
    private readonly pages: Float64Array[] = [];
    private readonly shared: (Subject | FileDate)[] = [];
    private readonly positions = new Map<Subject | FileDate, number>();

    add({ subject, date, identity, hours, cost }: Row): void {
        const page = (this.pages[Math.floor(this.length / ROWS_A_PAGE)] ??= new Float64Array(ROWS_A_PAGE * FIELDS));
        const values = [this.positionOf(subject), this.positionOf(date), identity, hours, cost];
        page.set(values, (this.length++ % ROWS_A_PAGE) * FIELDS);
    }

    at(index: number): Row {
        return {
            subject: this.shared[this.value(index, SUBJECT)] as Subject,
            date: this.dateAt(index),
            identity: this.value(index, IDENTITY),
            hours: this.value(index, HOURS),
            cost: this.value(index, COST),
        };
    }

    /** The indexes of the rows, a group for each identity and time. */
    *groups(): Iterable<Uint32Array> {
        // Sorting reads each key some 20 times, which is several times quicker from a flat array.
        const identities = new Float64Array(this.length).map((_, index) => this.value(index, IDENTITY));
        const times = identities.map((_, index) => this.dateAt(index).time);
        const compare = (a: number, b: number): number => identities[a]! - identities[b]! || times[a]! - times[b]!;
        const order = new Uint32Array(this.length).map((_, index) => index).sort(compare);
        for (let start = 0, end = 1; start < order.length; end++) {
            if (end < order.length && compare(order[start]!, order[end]!) === 0) continue;
            yield order.subarray(start, end);
            start = end;
        }
    }

    private dateAt(index: number): FileDate {
        return this.shared[this.value(index, DATE)] as FileDate;
    }

    private value(index: number, field: number): number {
        return this.pages[Math.floor(index / ROWS_A_PAGE)]![(index % ROWS_A_PAGE) * FIELDS + field]!;
    }

    private positionOf(value: Subject | FileDate): number {
        return upsert(this.positions, value, () => this.shared.push(value) - 1);
    }
}
