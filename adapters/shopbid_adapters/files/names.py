"""The headers that each kind of file may have. Case, accents, spaces and punctuation do not matter."""

from shopbid.contracts.columns import ATTRIBUTE_COLUMNS, CUSTOM_LABEL_COLUMNS, SHARE_COLUMNS
from shopbid_adapters.tables.headers import Layout
from shopbid_adapters.tables.margin_sheet import COST_HEADERS, ID_HEADERS, MARGIN_HEADERS

_OWN_HEADERS = "if it has another name, give that under the adapter's `columns`"


def _names(**headers: str) -> dict[str, tuple[str, ...]]:
    return {field: tuple(name.strip() for name in text.split("|")) for field, text in headers.items()}


# Each field has English, the API and Microsoft Advertising first; then German, Dutch, Spanish, French and
# Portuguese.
REPORT = Layout(
    names=_names(
        date="""Day | segments.date | Date | TimePeriod | GregorianDate
            | Tag | Dag | Día | Jour | Datum | Fecha | Data""",
        item_id="""Item ID | segments.product_item_id | product_item_id | OfferId | MerchantProductId
            | Artikel-ID | ID de artículo | ID del artículo | ID de elemento | ID del elemento
            | ID de l'élément | ID de l'article | ID d'article | ID do item | ID do artigo | Product ID""",
        impressions="""Impr. | Impressions | metrics.impressions | Product impressions
            | Impressionen | Vertoningen | Vert. | Weergaven | Impresiones | Impressões""",
        clicks="""Clicks | metrics.clicks | Product clicks
            | Klicks | Produktklicks | Klikken | Klikken op product | Aantal klikken | Clics | Cliques""",
        cost="""Cost | metrics.cost_micros | cost_micros | Spend
            | Kosten | Coste | Costo | Coût | Custo""",
        conversions="""ConversionsQualified | Conversions | metrics.conversions | Conv. | Converted clicks
            | Conversies | Conversiones | Conversões""",
        conversion_value="""Conv. value | conversion_value | metrics.conversions_value | conversions_value
            | Total conv. value | Revenue | Conv.-Wert | Conversion-Wert | Conv.waarde | Conversiewaarde
            | Valor de conv. | Valor de conversión | Valeur de conv. | Valeur de conversion
            | Valor conv. | Valor da conv. | Valor de conversão | Valor da conversão""",
        impression_share="""Search impr. share | Search impression share | metrics.search_impression_share
            | Impr. share | Impression share | ImpressionSharePercent
            | Anteil an möglichen Impressionen im Suchnetzwerk | Anteil an möglichen Impr. im Suchnetzwerk
            | Anteil an mögl. Impr. im SN | Anteil an möglichen Impressionen | Anteil an möglichen Impr.
            | Vertoningspercentage in zoeknetwerk | Vertoningspercentage zoeknetwerk | Zoekvertoningspercentage
            | Vertoningspercentage | Cuota de impr. de búsqueda | Cuota de impresiones de búsqueda
            | Porcentaje de impr. de búsqueda | Porcentaje de impresiones de búsqueda
            | Taux d'impr. sur le Réseau de Recherche | Taux d'impressions sur le Réseau de Recherche
            | Parc. de impr. da rede de pesquisa | Parcela de impressões da rede de pesquisa""",
        # Not "Taux de clics" or "Porcentaje de clics", which also mean the click-through rate.
        click_share="""Click share | Search click share | metrics.search_click_share | ClickSharePercent
            | Klickanteil | Anteil an möglichen Klicks | Klikaandeel | Cuota de clics | Part de clics
            | Taux de clics possibles | Parcela de cliques | Parc. de cliques""",
        currency="""Currency code | Currency | customer.currency_code
            | Währungscode | Währung | Valutacode | Valuta | Código de moneda | Moneda
            | Code de la devise | Code devise | Devise | Código da moeda | Moeda""",
        campaign="""Campaign | campaign.name | CampaignName | Kampagne | Campagne | Campaña | Campanha""",
        campaign_id="""Campaign ID | Kampagnen-ID | Campagne-ID | ID de la campaña | ID de la campagne
            | ID da campanha""",
        ad_group="""Ad group | ad_group.name | Anzeigengruppe | Advertentiegroep | Grupo de anuncios
            | Groupe d'annonces""",
        placement="placement",
        campaign_type="""Campaign type | campaign.advertising_channel_type | Kampagnentyp | Campagnetype
            | Tipo de campaña | Type de campagne | Tipo de campanha""",
        bid_strategy="""Bid strategy type | Campaign bid strategy type | campaign.bidding_strategy_type
            | Gebotsstrategietyp | Type biedstrategie | Biedstrategietype | Tipo de estrategia de puja
            | Tipo de estrategia de oferta | Type de stratégie d'enchères | Tipo de estratégia de lances""",
        longer_period="""Week | Month | Quarter | Year | segments.week | segments.month
            | Woche | Monat | Maand | Semana | Mes | Semaine | Mois""",
    ),
    required=("item_id", "clicks", "cost", "conversions", "conversion_value"),
    remedy=f"download the report again with that column, or {_OWN_HEADERS}",
    incidental=("campaign_type", "bid_strategy", *SHARE_COLUMNS),
)

CAMPAIGN_REPORT = Layout(
    names={
        **REPORT.names,
        **_names(
            target_roas="""Target ROAS | Campaign target ROAS | campaign.maximize_conversion_value.target_roas
                | campaign.target_roas.target_roas | Ziel-ROAS | Doel-ROAS | ROAS objetivo | ROAS cible
                | ROAS desejado | ROAS alvo""",
            average_target_roas="""Avg. target ROAS | Average target ROAS | metrics.average_target_roas
                | Durchschn. Ziel-ROAS | Durchschnittlicher Ziel-ROAS | Gem. doel-ROAS | ROAS objetivo medio
                | ROAS objetivo prom. | ROAS cible moy. | ROAS cible moyen | ROAS desejado méd.
                | ROAS desejado médio""",
            budget="""Budget | Daily budget | Campaign daily budget | Budget amount | campaign_budget.amount_micros
                | Tagesbudget | Dagbudget | Presupuesto | Budget quotidien | Orçamento""",
            budget_type="""Budget type | campaign_budget.period | Budgettyp | Budgettype | Tipo de presupuesto
                | Type de budget | Tipo de orçamento""",
            portfolio="""Bid strategy | Bid strategy name | campaign.bidding_strategy | Gebotsstrategie
                | Biedstrategie | Estrategia de puja | Stratégie d'enchères | Estratégia de lances""",
            campaign_status="""Campaign status | Campaign state | campaign.status | Kampagnenstatus
                | Campagnestatus | Estado de la campaña | État de la campagne | Status da campanha""",
            status="Status | campaign.primary_status | Estado | État",
            status_reasons="""Status reasons | campaign.primary_status_reasons | Statusgründe | Statusredenen
                | Motivos del estado | Motifs de l'état | Motivos do status""",
            bid_strategy_status="""Bid strategy status | campaign.bidding_strategy_system_status
                | Gebotsstrategiestatus | Status der Gebotsstrategie | Status biedstrategie
                | Estado de la estrategia de puja | État de la stratégie d'enchères
                | Status da estratégia de lances""",
        ),
    },
    required=("campaign",),
    remedy=REPORT.remedy,
    incidental=(*REPORT.incidental, "status"),
)

FEED = Layout(
    names={
        "item_id": ID_HEADERS,
        "margin": MARGIN_HEADERS,
        "cost_of_goods": COST_HEADERS,
        **{name: (name,) for name in ATTRIBUTE_COLUMNS},
        **_names(
            price="price | Preis | Prijs | Precio | Prix | Preço",
            regular_price="regular_price",
            sale_price="sale_price | Sonderangebotspreis | Angebotspreis | Actieprijs | Precio de oferta"
            "| Prix soldé | Preço promocional",
            sale_period="sale_price_effective_date | Sonderangebotszeitraum",
            availability="availability | in_stock | Verfügbarkeit | Beschikbaarheid | Disponibilidad"
            "| Disponibilité | Disponibilidade",
            eligible="eligible",
            title="title | name | Titel | Título | Titre",
            brand="brand | Marke | Merk | Marca | Marque",
            product_type="product_type | Produkttyp | Tipo de producto | Type de produit | Tipo de produto",
            category="google_product_category",
            item_group_id="item_group_id | Artikelgruppen-ID",
            placement="placement",
            currency="currency | currency code",
        ),
    },
    required=("item_id", "price"),
    remedy=f"use a Merchant Center feed or a Shopify or WooCommerce export, or {_OWN_HEADERS}",
    incidental=("item_group_id",),
)

SHOPIFY = Layout(
    names=_names(
        handle="Handle | URL handle",
        item_id="Variant SKU | SKU",
        price="Variant Price | Price",
        regular_price="Variant Compare At Price | Compare-at price",
        cost_of_goods="Cost per item | Variant Cost",
        only_in_feeds="sale_price | availability | link",
        title="Title",
        brand="Vendor",
        product_type="Type",
        category="Product Category | Google Shopping / Google Product Category",
        status="Status",
        eligible="eligible",
        published="Published | Published on online store",
        stock="Variant Inventory Qty | Inventory quantity",
        stock_tracker="Variant Inventory Tracker | Inventory tracker",
        sold_without_stock="Variant Inventory Policy | Continue selling when out of stock",
        **{name: f"Google Shopping / {name}" for name in CUSTOM_LABEL_COLUMNS},
    ),
    required=("handle", "item_id", "price"),
    remedy=f"export the products again, or {_OWN_HEADERS}",
)

WOOCOMMERCE = Layout(
    names=_names(
        post_id="ID",
        item_id="SKU | Artikelnummer | UGS | REF",
        price="Regular price | Regulärer Preis | Reguliere prijs | Precio normal | Tarif régulier | Preço normal",
        sale_price="Sale price | Angebotspreis | Actieprijs | Precio rebajado | Tarif promo | Preço promocional",
        sale_start="Date sale price starts | Datum, an dem Angebotspreis beginnt | Startdatum actieprijs"
        "| Día en que empieza el precio rebajado | Date de début de promo",
        sale_end="Date sale price ends | Datum, an dem Angebotspreis endet | Einddatum actieprijs"
        "| Día en que termina el precio rebajado | Date de fin de promo",
        cost_of_goods="Cost of goods",
        title="Name | Naam | Nombre | Nom | Nome",
        brand="Brands | Marken | Merken | Marcas | Marques",
        product_type="Categories | Kategorien | Categorieën | Categorías",
        published="Published | Veröffentlicht | Gepubliceerd | Publicado | Publié",
        availability="In stock? | Vorrätig? | Op voorraad? | ¿En inventario? | En stock ? | Em estoque?",
        eligible="eligible",
        parent="Parent | Übergeordnetes Produkt | Hoofd | Superior | Ascendente",
    ),
    required=("post_id", "price"),
    remedy=SHOPIFY.remedy,
)

MAPPABLE_FIELDS = sorted({*CAMPAIGN_REPORT.names, *FEED.names} - {"longer_period"})
