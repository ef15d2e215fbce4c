import { doctor as examineStack, type DoctorOptions, type DoctorResult } from "../../operations/doctor";
import type { Finding } from "../../operations/doctor/examination";
import type { Identity } from "../../operations/doctor/identity";
import { plainText } from "../../operations/plainText";

export async function doctor({ json, ...options }: DoctorOptions & { json?: boolean }): Promise<void> {
    const result = await examineStack(options);
    console.log(json ? JSON.stringify(result, null, 2) : doctorText(result));
    if (!result.ok) process.exitCode = 1;
}

const MOST_PLACES = 10;

/** Lines and not a table, so that an action or an id can be copied whole. */
export function doctorText({ stack, ok, backend, buffers }: DoctorResult): string {
    const blocks = buffers.map(({ name, signIn, passed, findings }) =>
        [
            name,
            ...identityLines("Azure", signIn),
            ...identityLines("azblob:// backend", backend),
            ...passed.map((check) => line("ok", check)),
            ...findings.flatMap(linesOf),
        ].join("\n"),
    );
    const verdict = ok
        ? "No problem was found."
        : "Fix each problem, and run this again. A new role can take minutes to work.";
    return plainText([...blocks, `${stack}: ${verdict}`].join("\n\n"));
}

function identityLines(where: string, who: Identity | undefined): string[] {
    return who ? [line("identity", `${where}: ${who.method}, as ${who.identity}`)] : [];
}

function linesOf({ severity, check, message, where }: Finding): string[] {
    const rest = where.length - MOST_PLACES;
    const places = [...where.slice(0, MOST_PLACES), ...(rest > 0 ? [`and ${rest} more, which --json lists`] : [])];
    return [line(severity, `${check}: ${message}`), ...places.map((place) => line("", `  ${place}`))];
}

function line(label: string, text: string): string {
    return `  ${label.padEnd(10)} ${text}`;
}
