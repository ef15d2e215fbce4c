import { AzureError } from "../../provider/azure/port";
import { isRecord } from "../../provider/json";

/** The part of Kusto that the emulator reads: a table, filters on type and location, `project`, and an order by id. */
export interface Query {
    /** In lower case, as are `type` and `locations`. */
    table: string;
    type: string;
    locations?: string[];
    columns: { name: string; path: string[] }[];
    ordered: boolean;
}

const QUERY = new RegExp(
    String.raw`^(?<table>\w+) \| where type =~ "(?<type>[\w./]+)"` +
        String.raw`(?: \| where location in~ \((?<locations>"\w+"(?:, "\w+")*)\))?` +
        String.raw` \| project (?<columns>[^|]+?)(?<order> \| order by id asc)?$`,
);

const COLUMN = /^(?:(?<name>\w+) = )?(?<path>\w+(?:\.\w+|\["[\w-]+"\])*)$/;

export function parseQuery(text: string): Query {
    const { table, type, locations, columns, order } = QUERY.exec(text)?.groups ?? {};
    if (!table || !type || !columns) throw unsupported(text);
    return {
        table: table.toLowerCase(),
        type: type.toLowerCase(),
        locations: locations?.toLowerCase().match(/\w+/g) ?? undefined,
        columns: columns.split(", ").map((column) => {
            const { name, path } = COLUMN.exec(column)?.groups ?? {};
            const steps = path?.match(/[\w-]+/g);
            if (!steps) throw unsupported(column);
            return { name: name ?? steps.join("_"), path: steps };
        }),
        ordered: order !== undefined,
    };
}

/** Paths are matched by letter case, and one that leads nowhere gives null. */
export function project(document: object, { columns }: Query): Record<string, unknown> {
    const valueAt = (path: string[]): unknown =>
        path.reduce<unknown>((value, step) => (isRecord(value) ? value[step] : undefined), document);
    return Object.fromEntries(columns.map(({ name, path }) => [name, valueAt(path) ?? null]));
}

export function unsupported(what: string): AzureError {
    return new AzureError(501, "NotImplemented", `The emulator's Resource Graph does not know: ${what}`);
}
