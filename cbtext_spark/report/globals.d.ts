// The globals of the report's page, for `tsc --checkJs`.
declare function vegaEmbed(element: Element, spec: object, options: object): Promise<any>;

interface Window {
  report: { waitUntilDrawn(): Promise<void> };
}
