//! Made-up graphs with documents, for dividing.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const PEOPLE: usize = 90;
const TOWNS: usize = 30;

/// Every form of input, and every kind of statement about the schema.
const FIXED: &str = r#"
ex:Norway rdfs:label "Norway" ; a ex:Place . ex:Sweden rdfs:label "Sweden" ; a ex:Place .
ex:Oslo rdfs:label "Oslo" ; a ex:Place ; wdt:P17 ex:Norway . ex:Norway wdt:P571 "1814"^^xsd:gYear .
ex:Ida rdfs:label "Ida Voss" ; owl:sameAs ex:Alias ; wdt:P19 ex:Oslo . ex:Alias a ex:Painter ; skos:altLabel "Ida Lund" .
ex:Painter rdfs:subClassOf ex:Person . wdt:P27 rdfs:domain [ owl:unionOf (ex:Person ex:Ship) ] .
ex:bornIn owl:equivalentProperty wdt:P19 ; a owl:FunctionalProperty .
ex:Bergen rdfs:label "Bergen (city)" ; wdt:P17 ex:Norway . ex:Other rdfs:label "Bergen" ; wdt:P17 ex:Sweden .
ex:Firm rdfs:label "Karl Holm" ; a ex:Company . ex:Karl rdfs:label "Karl Lind" ; dbo:abstract "He is a poet from Norway, born in Bergen." .
ex:one schema:text "Ida Lund was born in Bergen, Norway. Karl Holm is a citizen of Norway." , "Ida Voss was born in Sweden." .
[] schema:text "Norway was founded in 1905. Its capital is Oslo." . [] schema:text "Norway was founded in 1905. Its capital is Oslo." .
ex:Dead owl:sameAs ex:Karl . ex:Gone owl:sameAs ex:Moved . ex:Moved rdfs:label "Oslo by"@nb ; owl:sameAs ex:Omar .
dbo:birthPlace rdfs:subPropertyOf foaf:based_near ; rdfs:range dbo:Place . ex:Kind rdfs:subClassOf ex:Person ; rdfs:label "Sweden" .
ex:Book rdfs:label "Quiet Harbour" ; wdt:P577 "1961-04-02"^^xsd:date .
ex:review schema:text "Quiet Harbour is a novel by Karl Lind. It was published in 1961." .
ex:german nif:isString "Ida Voss died in Oslo." ; nif:predLang <http://lexvo.org/id/iso639-3/deu> .
ex:foreign schema:text "Ida Voss er maler." ; schema:inLanguage "nb" .
ex:marked nif:isString "Eva was born in Oslo." .
[] nif:referenceContext ex:marked ; nif:beginIndex 0 ; nif:endIndex 3 ; its:taIdentRef ex:Eva .
[] nif:referenceContext ex:marked ; nif:beginIndex 16 ; nif:endIndex 20 ; its:taIdentRef ex:Oslo .
ex:noted schema:text "Liv died in Oslo." .
[] oa:hasBody ex:Liv ; oa:hasTarget [ oa:hasSource ex:noted ; oa:hasSelector [ oa:start 0 ; oa:end 3 ] ] .
[] oa:hasBody [ oa:hasSource ex:Oslo ] ; oa:hasTarget [ oa:hasSource ex:noted ; oa:hasSelector [ oa:exact "Oslo" ] ] .
ex:Mira rdfs:label "Tolvan, Mira" . ex:Per rdfs:label "Per K. Haugland" .
ex:two schema:text "Mira Tolvan was born in Oslo. Per Haugland died in Sweden." .
ex:page schema:text "Ida Voss died in Haugesund." ; schema:name "Haugesund" ; schema:about "towns" ; its:taIdentRef ex:Ida ; ex:authors (ex:Ida ex:Karl) .
ex:report ex:part ex:chapter . ex:chapter ex:body "Karl Lind died in Oslo in 1950." .
ex:archive { ex:Omar rdfs:label "Omar Berg" . ex:Oslo rdfs:label "Oslo" . ex:old schema:text "Omar Berg was born in Oslo." }
rw:review {
  [] rdf:subject ex:t0 ; rdf:predicate dbo:country ; rdf:object ex:Norway ; rw:verdict rw:Rejected .
  [] rdf:subject ex:Alias ; rdf:predicate wdt:P19 ; rdf:object ex:Sweden ; rw:verdict rw:Rejected .
  [] rdf:subject ex:Eva ; rdf:predicate wdt:P20 ; rdf:object ex:Oslo ; rw:verdict rw:Accepted .
}
"#;

/// A capitalised word for each number.
fn word(mut number: usize, ending: &str) -> String {
    let mut word = ["Bra", "Hol", "Ske", "Tor", "Val", "Mer"][number % 6].to_owned();
    for _ in 0..3 {
        number /= 6;
        word += ["ni", "da", "lo", "ve", "ru", "sa"][number % 6];
    }
    word + ending
}

fn person(number: usize) -> String {
    format!("Anna {}", word(number, "sen"))
}

/// People and towns with short documents. Norway and Oslo are in more than a search looks at.
pub fn world(seed: u8) -> String {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut trig = FIXED.to_owned();
    for number in 0..TOWNS {
        let (town, near) = (
            word(number, "vik"),
            word(random.random_range(0..TOWNS), "vik"),
        );
        let country = ["Norway", "Norway", "Sweden"][random.random_range(0..3)];
        trig += &format!(
            "ex:t{number} a ex:Place ; rdfs:label '{town}' . ex:town{number} schema:about ex:t{number} ;
               schema:text '{town} is a village in {country}. It lies in the district of {near}.' ."
        );
    }
    for number in 0..PEOPLE {
        let (born, spouse) = (
            random.random_range(0..TOWNS),
            random.random_range(0..PEOPLE),
        );
        let (name, town, year) = (
            person(number),
            word(born, "vik"),
            random.random_range(1950..1960),
        );
        let more = match random.random_range(0..10) {
            0 => String::new(),
            1 => "She writes on Sweden.".into(),
            2 | 3 => format!(
                "She married {} in Oslo, the capital of Norway.",
                person(spouse)
            ),
            _ => "She died in Oslo, Norway.".into(),
        };
        trig += &format!(
            "ex:p{number} a ex:Person ; rdfs:label '{name}' . ex:life{number} schema:about ex:p{number} ;
               schema:text '{name} (born {year}) is a painter. She was born in {town}. {more}' .
             ex:unnamed{number} wdt:P19 ex:t{} ; wdt:P131 ex:Nordland . ex:Nordland wdt:P17 ex:Norway .
             [] ex:head ex:p{number} ; ex:tail ex:Norway, ex:Sweden, ex:t{} .",
            random.random_range(0..TOWNS * 40).saturating_sub(TOWNS * 36),
            random.random_range(0..TOWNS),
        );
        if random.random_ratio(1, 4) {
            trig += &format!(
                "ex:p{number} ex:bornIn ex:t{} .",
                random.random_range(0..TOWNS)
            );
        }
    }
    trig
}

/// Documents that all name Norway.
pub fn hub(documents: usize) -> String {
    let document = |number| {
        let town = word(number, "vik");
        format!(
            "ex:t{number} rdfs:label '{town}' . ex:d{number} schema:text '{town} is a town in Norway.' ."
        )
    };
    (0..documents).map(document).collect::<String>() + "ex:Norway rdfs:label 'Norway' ."
}
